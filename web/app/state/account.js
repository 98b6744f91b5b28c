// Who is signed in to this browser. The session itself is a cookie that no script can read.

import { root } from "../net/http.js";

/** @typedef {import("../net/types.js").Me} Me */

/** Two servers may share an origin under different paths, so every local name starts with this. */
export const scope = `hagaki:${root.pathname}`;

const ACCOUNT = `${scope}:account`;

/** @returns {Me | null} */
export function rememberedAccount() {
  return JSON.parse(localStorage.getItem(ACCOUNT) ?? "null");
}

/** @param {Me} me */
export function rememberAccount(me) {
  localStorage.setItem(ACCOUNT, JSON.stringify(me));
  localStorage.setItem(deviceKey(me.actorId), me.deviceId);
}

export function forgetAccount() {
  localStorage.removeItem(ACCOUNT);
}

/** @param {string} username */
const deviceKey = (username) => `${scope}:device:${username.normalize("NFKC").trim().toLowerCase()}`;

/**
 * The device that this person last was here. Signing in as it keeps their retries deduplicated.
 * @param {string} username
 */
export function earlierDevice(username) {
  return localStorage.getItem(deviceKey(username)) ?? undefined;
}

/** @param {string} actorId */
export function forgetDevice(actorId) {
  localStorage.removeItem(deviceKey(actorId));
}

/**
 * Reloads this tab when another signs in or out, since they share one cookie.
 * @param {string | undefined} actorId who this tab is showing
 */
export function followOtherTabs(actorId) {
  addEventListener("storage", () => {
    if (rememberedAccount()?.actorId !== actorId) location.reload();
  });
}
