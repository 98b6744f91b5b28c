// Tells an administrator when the last backup succeeded.

import { errorText } from "../i18n/common.js";
import { api } from "../net/http.js";
import { fill, h } from "../ui/dom.js";
import { fullTime } from "../ui/time.js";
import { t } from "./strings.js";

/** A nightly backup has been missed by then. */
const OVERDUE = 2 * 86_400_000;

/** @param {{time: string, encrypted: boolean} | null} last */
function describe(last) {
  if (!last) return h("p", { class: "error" }, t("noBackup"));
  const text = t(last.encrypted ? "lastEncrypted" : "lastBackup", { time: fullTime(last.time) });
  const overdue = Date.now() - Date.parse(last.time) > OVERDUE;
  return [h("p", null, text), overdue && h("p", { class: "error" }, t("overdue"))];
}

export function lastBackup() {
  const heading = h("h3", null, t("backups"));
  const section = h("section", { class: "stack setting" }, heading);
  api.get("/admin/backup").then(
    ({ last }) => fill(section, heading, describe(last)),
    (error) => fill(section, heading, h("p", { class: "error" }, errorText(error))),
  );
  return section;
}
