// The screens before the app: signing in, and accepting an invitation.

import { errorText } from "../i18n/common.js";
import { languages, locale, setLocale } from "../i18n/index.js";
import { ApiError, api, root } from "../net/http.js";
import { earlierDevice, rememberAccount, scope } from "../state/account.js";
import { field, form, h } from "../ui/dom.js";
import { t } from "./strings.js";

const EXPIRED = `${scope}:expired`;

/** Has the next sign-in screen say why it is there. */
export function noteExpiry() {
  sessionStorage.setItem(EXPIRED, "yes");
}

export function showSignIn() {
  const { username, password } = credentials("current-password");
  async function submit() {
    const deviceId = earlierDevice(username.value);
    try {
      await enter("/sessions", { username: username.value.trim(), password: password.value, deviceId });
    } catch (error) {
      throw error instanceof ApiError && error.code === "unauthenticated" ? new Error(t("wrong")) : error;
    }
    location.reload();
  }
  const expired = sessionStorage.getItem(EXPIRED);
  showCard(
    t("signIn"),
    expired && h("p", { class: "hint", role: "status" }, t("expired")),
    form(t("signIn"), submit, field(t("username"), username), field(t("password"), password)),
    h("p", { class: "hint" }, t("noAccount")),
  );
  username.focus();
}

/** @param {string} invitation */
export async function showInvitation(invitation) {
  let admin;
  try {
    ({ admin } = await api.post("/invitations/check", { invitation }));
  } catch (error) {
    if (!(error instanceof ApiError) || error.retryable) throw error;
    return showCard(t("spent"), h("p", null, t("spentHint")), h("a", { class: "button", href: root }, t("signIn")));
  }
  const { username, password } = credentials("new-password");
  const name = h("input", { name: "name", autocomplete: "name", dir: "auto" });
  async function submit() {
    const displayName = name.value.trim() || undefined;
    await enter("/accounts", { invitation, username: username.value.trim(), password: password.value, displayName });
    history.replaceState(null, "", root);
    location.reload();
  }
  showCard(
    t(admin ? "invitedAdmin" : "invited"),
    form(
      t("create"),
      submit,
      field(t("username"), username, t("usernameHint")),
      field(t("displayName"), name, t("displayNameHint")),
      field(t("password"), password),
    ),
  );
  username.focus();
}

/** @param {unknown} error */
export function showTrouble(error) {
  const reload = async () => location.reload();
  showCard(t("trouble"), form(t("reload"), reload, h("p", null, errorText(error))));
}

/**
 * @param {string} path a call that sets the session cookie
 * @param {object} body
 */
async function enter(path, body) {
  await api.post(path, { ...body, deviceName: deviceName() });
  const me = await api.get("/me").catch((error) => {
    throw error instanceof ApiError && error.code === "unauthenticated" ? new Error(t("noCookie")) : error;
  });
  sessionStorage.removeItem(EXPIRED);
  rememberAccount(me);
}

/** Enough to tell one's own devices apart in a list. */
function deviceName() {
  /** @param {Record<string, string>} names the first that the user agent mentions wins */
  const first = (names) => Object.entries(names).find(([mark]) => navigator.userAgent.includes(mark))?.[1];
  const browser = first({
    Edg: "Edge",
    Firefox: "Firefox",
    FxiOS: "Firefox",
    Chrome: "Chrome",
    CriOS: "Chrome",
    Safari: "Safari",
  });
  const system = first({
    iPhone: "iPhone",
    iPad: "iPad",
    Android: "Android",
    Windows: "Windows",
    Mac: "macOS",
    CrOS: "ChromeOS",
    Linux: "Linux",
  });
  return [browser, system].filter(Boolean).join(" · ");
}

/** @param {string} autocomplete */
function credentials(autocomplete) {
  const verbatim = { autocapitalize: "none", autocorrect: "off", spellcheck: "false" };
  return {
    username: h("input", { name: "username", required: true, autocomplete: "username", ...verbatim }),
    password: h("input", { name: "password", required: true, type: "password", autocomplete }),
  };
}

/**
 * @param {string} title
 * @param {...import("../ui/dom.js").Child} children
 */
function showCard(title, ...children) {
  const choices = Object.entries(languages).map(([tag, name]) =>
    h(
      "button",
      { type: "button", lang: tag, "aria-pressed": String(tag === locale), onclick: () => setLocale(tag) },
      name,
    ),
  );
  const greeting = h(
    "div",
    { class: "postcard-greeting" },
    h("img", { src: "icons/icon.svg", alt: "", width: 64, height: 64 }),
    h("h1", null, "Hagaki"),
    h("p", null, t("motto")),
  );
  const address = h("div", { class: "postcard-address stack" }, h("h2", null, title), ...children);
  document.body.prepend(
    h(
      "main",
      { class: "doorstep" },
      h("div", { class: "postcard" }, greeting, address),
      h("div", { class: "languages" }, choices),
    ),
  );
}
