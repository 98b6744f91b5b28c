// Saving a room as one ZIP file.

import { locale } from "../i18n/index.js";
import { apiURL, path } from "../net/http.js";
import { h, toast } from "../ui/dom.js";
import { t } from "./strings.js";

/**
 * A plain link lets every browser stream the file to disk.
 * @param {string} roomId
 */
export function exportRoom(roomId) {
  const tz = Intl.DateTimeFormat().resolvedOptions().timeZone;
  h("a", { href: apiURL(path`/rooms/${roomId}/export`, { tz, lang: locale }), download: true }).click();
  toast(t("exporting"));
}
