// Signing in, and the screen for a start that failed.

import { errorText } from "../i18n/common.js";
import { isolate } from "../i18n/index.js";
import { earlierDevice } from "../state/account.js";
import { field, fill, form, h } from "../ui/dom.js";
import { EXPIRED } from "./arrival.js";
import { otherWay, passwordInput, showCard, usernameInput } from "./card.js";
import { enter, fetchWays } from "./enter.js";
import { passkeysWork, usePasskey } from "./passkey.js";
import { providerWorks, visitProvider } from "./provider.js";
import { t } from "./strings.js";

/**
 * The page then loads again, so a link in its address is taken up by whoever has signed in.
 * @param {() => [title: string, note: string, more?: HTMLElement]} [heading] in place of the usual ones
 */
export function showSignIn(heading = () => [t("signIn"), t("noAccount")]) {
  const username = usernameInput();
  const password = passwordInput("current-password");
  // Offline, a password is still offered.
  const ways = fetchWays().catch(() => undefined);

  /** @param {object} credentials */
  async function signIn(credentials) {
    await enter("/sessions", credentials);
    location.reload();
  }
  const byPassword = () =>
    signIn({ username: username.value.trim(), password: password.value, deviceId: earlierDevice(username.value) });
  const byPasskey = async () => signIn({ passkey: await usePasskey() });

  showCard(() => {
    const [title, note, more] = heading();
    const others = h("div", { class: "mounted" });
    void ways.then((offered) => {
      if (!offered) return;
      fill(others, passkeysWork(offered) && otherWay(t("usePasskey"), byPasskey), providerButton(offered));
    });
    return [
      title,
      sessionStorage.getItem(EXPIRED) && h("p", { class: "hint", role: "status" }, t("expired")),
      form(t("signIn"), byPassword, field(t("username"), username), field(t("password"), password)),
      others,
      h("p", { class: "hint" }, note),
      more,
    ];
  }, username);
}

/** @param {import("./enter.js").Ways} ways */
export function providerButton(ways) {
  const label = t("useProvider", { name: isolate(ways.provider ?? "") });
  return providerWorks(ways) && otherWay(label, () => visitProvider("sign-in"));
}

/** @param {unknown} error */
export function showTrouble(error) {
  const reload = async () => location.reload();
  showCard(() => [t("trouble"), form(t("reload"), reload, h("p", null, errorText(error)))]);
}
