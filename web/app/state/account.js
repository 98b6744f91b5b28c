// Who is signed in to this browser. The session itself is a cookie that no script can read.

import { root } from "../net/http.js";

/** @typedef {import("../net/types.js").Me} Me */

/** Two servers may share an origin under different paths, so every local name starts with this. */
export const scope = `hagaki:${root.pathname}`;

const ACCOUNT = `${scope}:account`;
const LEAVING = `${scope}:leaving`;

/** @returns {Me | null} */
export function rememberedAccount() {
  return JSON.parse(localStorage.getItem(ACCOUNT) ?? "null");
}

/** @param {Me} me as the server has just confirmed it */
export function rememberAccount(me) {
  localStorage.setItem(ACCOUNT, JSON.stringify(me));
  localStorage.setItem(deviceKey(me.actorId), me.deviceId);
  setLeaving(false);
}

export function forgetAccount() {
  localStorage.removeItem(ACCOUNT);
  setLeaving(false);
}

/**
 * Marks a session's coming end as the person's own choice. The socket of any tab may learn of that
 * end before the tab that asked for it does.
 * @param {boolean} leaving
 */
export function setLeaving(leaving) {
  if (leaving) localStorage.setItem(LEAVING, "yes");
  else localStorage.removeItem(LEAVING);
}

export function isLeaving() {
  return localStorage.getItem(LEAVING) !== null;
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
