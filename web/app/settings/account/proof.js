// Asking for a credential again, before what would outlast this session or cannot be undone.

import { fetchWays } from "../../entry/enter.js";
import { passkeysWork, usePasskey } from "../../entry/passkey.js";
import { providerWorks, visitProvider } from "../../entry/provider.js";
import { isolate } from "../../i18n/index.js";
import { api } from "../../net/http.js";
import { field, form, h, openDialog } from "../../ui/dom.js";
import { action, hint } from "../controls.js";
import { t } from "./strings.js";

/**
 * @typedef {object} Credentials
 * @property {boolean} password
 * @property {boolean} provider
 * @property {{passkeyId: string, name: string, createdAt: string, usedAt: string}[]} passkeys
 * @property {boolean} proved
 */

/** @returns {Promise<[Credentials, import("../../entry/enter.js").Ways]>} the person's own, and what the server offers */
export function fetchCredentials() {
  return Promise.all([api.get("/me/credentials"), fetchWays()]);
}

/** @returns {Promise<boolean>} whether the server has a fresh proof, once it was asked for if need be */
export async function proved() {
  const [own, ways] = await fetchCredentials();
  if (own.proved) return true;
  /** @param {object} proof */
  async function give(proof) {
    await api.post("/me/proof", proof);
    dialog.close("proved");
  }
  const password = h("input", { type: "password", required: true, autocomplete: "current-password", autofocus: true });
  const choices = [
    own.password && form(t("confirm"), () => give({ password: password.value }), field(t("password"), password)),
    own.passkeys.length > 0 &&
      passkeysWork(ways) &&
      action(t("usePasskey"), async () => give({ passkey: await usePasskey() })),
    own.provider &&
      providerWorks(ways) &&
      action(t("useProvider", { name: isolate(ways.provider ?? "") }), () => visitProvider("prove")),
  ];
  const content = choices.some(Boolean) ? choices : hint(t("cannotProve", { url: ways.publicUrl }));
  const dialog = openDialog({ title: t("proveTitle") }, h("div", { class: "stack" }, content));
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "proved")));
}
