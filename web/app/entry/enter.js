// What every way of signing in shares.

import { ApiError, api, root } from "../net/http.js";
import { rememberAccount } from "../state/account.js";
import { EXPIRED, LAST_DEVICE } from "./arrival.js";
import { t } from "./strings.js";

/**
 * @typedef {object} Ways what the server offers
 * @property {string} publicUrl
 * @property {boolean} loopback
 * @property {boolean} passkeys
 * @property {string} [provider]
 * @property {boolean} [providerSignUp]
 */

/** @returns {Promise<Ways>} */
export function fetchWays() {
  return api.get("/sign-in");
}

/**
 * Makes a call that may set the session cookie, and remembers whose it is.
 * @param {string} path
 * @param {object} body
 * @returns {Promise<{roomId?: string} | undefined>} nothing if the call gave no session
 */
export async function enter(path, body) {
  const deviceId = localStorage.getItem(LAST_DEVICE) ?? undefined;
  const session = await api.post(path, { deviceName: deviceName(), deviceId, ...body });
  if (!session) return undefined;
  const me = await api.get("/me").catch((error) => {
    throw error instanceof ApiError && error.code === "unauthenticated" ? new Error(t("noCookie")) : error;
  });
  sessionStorage.removeItem(EXPIRED);
  localStorage.removeItem(LAST_DEVICE);
  rememberAccount(me);
  return session;
}

/**
 * Loads an address of the app in place of this one, so that no secret stays in the history.
 * @param {string} [address]
 */
export function proceed(address = "") {
  history.replaceState(null, "", new URL(address, root));
  location.reload();
}

/**
 * @param {unknown} error
 * @param {...string} reasons
 */
export function refusedFor(error, ...reasons) {
  return error instanceof ApiError && reasons.includes(error.reason ?? "");
}

/** Enough to tell one's own devices apart in a list. */
export function deviceName() {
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
