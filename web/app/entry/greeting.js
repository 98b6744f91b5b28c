// What the app says unasked, once it is online: that a password was reset, or that the certificate
// is in trouble. It also goes back to Settings after a reload that they caused.

import { isolate } from "../i18n/index.js";
import { api } from "../net/http.js";
import { accountPage } from "../settings/account.js";
import { when } from "../settings/controls.js";
import { openSettings, styles } from "../settings/index.js";
import { form, h, openDialog, toast } from "../ui/dom.js";
import { RESUME } from "./arrival.js";
import { t } from "./strings.js";

export { styles };

/**
 * @param {import("../shell/app.js").App} app
 * @param {boolean} certificateFailed
 */
export function showWaiting(app, certificateFailed) {
  if (sessionStorage.getItem(RESUME)) openSettings(app.context, accountPage);
  if (app.session.me.passwordResets) tellOfResets(app.session.me.passwordResets);
  if (certificateFailed) toast(t("certificateFailed"));
}

/** @param {{by: string, byName: string, at: string}[]} resets */
function tellOfResets(resets) {
  const lines = resets.map(({ by, byName, at }) =>
    h("p", null, t(by ? "resetBy" : "resetOnServer", { name: isolate(`${byName} (@${by})`), time: when(at) })),
  );
  async function dismiss() {
    await api.delete("/me/resets");
    dialog.close();
  }
  const content = form(t("understood"), dismiss, lines, h("p", { class: "hint" }, t("resetAdvice")));
  const dialog = openDialog({ title: t("wasReset"), sticky: true }, content);
}
