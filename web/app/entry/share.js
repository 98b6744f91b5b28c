// Handing a link to someone: as a QR code, or through another app.

import { api } from "../net/http.js";
import { reveal } from "../settings/controls.js";
import { button, h, icon } from "../ui/dom.js";
import { fetchWays } from "./enter.js";
import { t } from "./links.strings.js";

/**
 * The code comes when the server has drawn it. Without it the link can still be copied.
 * @param {string} url
 */
function qrCode(url) {
  const image = h("img", { class: "qr", alt: t("qr"), onload: () => URL.revokeObjectURL(image.src) });
  api.post("/qr", { url }).then(
    ({ png }) => {
      const bytes = Uint8Array.from(atob(png), (c) => c.charCodeAt(0));
      image.src = URL.createObjectURL(new Blob([bytes], { type: "image/png" }));
    },
    () => image.remove(),
  );
  return image;
}

/** @param {...import("../ui/dom.js").Children} text */
export function warning(...text) {
  return h("div", { class: "warning" }, icon("alert"), h("div", { class: "grow lines" }, ...text));
}

/**
 * Shows a link that the server will not show again.
 * @param {{title: string, label?: string, url: string, note: string}} link
 */
export function shareLink({ title, label = t("link"), url, note }) {
  const useless = h("div", { class: "mounted" });
  fetchWays().then(
    ({ loopback }) => loopback && useless.append(warning(t("loopbackLink"))),
    () => {},
  );
  // Closing the share sheet is no failure.
  const share = "share" in navigator && button(t("share"), () => navigator.share({ url }).catch(() => {}));
  return reveal({ title, label, value: url, note }, useless, qrCode(url), share);
}
