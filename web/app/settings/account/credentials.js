// A person's ways of signing in: a password, passkeys, and the OpenID Connect provider.

import { deviceName } from "../../entry/enter.js";
import { createPasskey, passkeysWork } from "../../entry/passkey.js";
import { providerWorks, visitProvider } from "../../entry/provider.js";
import { isolate } from "../../i18n/index.js";
import { api, path } from "../../net/http.js";
import { field, form, h, toast } from "../../ui/dom.js";
import { action, confirmed, entries, entry, fetched, hint, section, when } from "../controls.js";
import { fetchCredentials, proved } from "./proof.js";
import { t } from "./strings.js";

/** @param {string} username */
export function credentialsView(username) {
  return fetched(async (redraw) => {
    const [own, ways] = await fetchCredentials();
    const several = Number(own.password) + Number(own.provider) + own.passkeys.length > 1;

    /** @type {(label: string, consequence: string, call: string) => HTMLElement | false} */
    const removal = (label, consequence, call) =>
      several && confirmed(label, consequence, async () => (await proved()) && api.delete(call).then(redraw));

    async function addPasskey() {
      if (!(await proved())) return;
      await api.post("/me/passkeys", { passkey: await createPasskey("/me/passkeys/options"), name: deviceName() });
      await redraw();
    }
    const passkeys = own.passkeys.map(({ passkeyId, name, createdAt, usedAt }) =>
      entry(
        { title: name, detail: hint(t("passkeyTimes", { added: when(createdAt), used: when(usedAt) })) },
        removal(t("remove"), t("removePasskey", { name: isolate(name) }), path`/me/passkeys/${passkeyId}`),
      ),
    );

    const name = isolate(ways.provider ?? "");
    const link = action(t("link", { name }), async () => (await proved()) && visitProvider("link"));
    const unlink = removal(t("unlink"), t("unlinkQuestion", { name }), "/me/provider");
    const noPassword = own.password && removal(t("removePassword"), t("removePasswordQuestion"), "/me/password");
    return [
      section(t("password"), passwordForm(username, own.password, redraw), noPassword && h("div", null, noPassword)),
      (passkeysWork(ways) || passkeys.length > 0) &&
        section(
          t("passkeys"),
          entries(passkeys, t("passkeysHint")),
          passkeysWork(ways) && h("div", null, action(t("addPasskey"), addPasskey)),
        ),
      providerWorks(ways) &&
        section(
          ways.provider ?? "",
          hint(t(own.provider ? "isLinked" : "notLinked", { name })),
          h("div", null, own.provider ? unlink : link),
        ),
    ];
  });
}

/**
 * @param {string} username tells a password manager whose password this is
 * @param {boolean} hasOne
 * @param {() => Promise<void>} redraw
 */
function passwordForm(username, hasOne, redraw) {
  const current = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const next = h("input", { type: "password", required: true, autocomplete: "new-password" });
  async function change() {
    if (!hasOne && !(await proved())) return;
    await api.put("/me/password", { current: current.value, password: next.value });
    await redraw();
    toast(t("changed"));
  }
  const whose = h("input", { hidden: true, autocomplete: "username", value: username });
  const fields = [hasOne && field(t("current"), current), field(t("next"), next, t("nextHint"))];
  return form(t(hasOne ? "change" : "set"), change, whose, fields);
}
