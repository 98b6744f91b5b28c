// What the first load needs to know of signing in. The screens themselves load on demand.

import { api } from "../net/http.js";
import { rememberedAccount, scope } from "../state/account.js";
import { lazy } from "../ui/lazy.js";

/** Set while the next sign-in screen should say why it is there. */
export const EXPIRED = `${scope}:expired`;
/** The device whose session ended, for a sign-in that names no username. */
export const LAST_DEVICE = `${scope}:last-device`;
/** Set when a page that left Settings should come back to them. */
export const RESUME = `${scope}:resume`;

/** Whether the address is a link that lets someone in, or a return from the sign-in provider. */
export function isArrival() {
  return /^#(invite|reset|device)=/.test(location.hash) || new URLSearchParams(location.search).has("state");
}

export function noteExpiry() {
  sessionStorage.setItem(EXPIRED, "yes");
  localStorage.setItem(LAST_DEVICE, rememberedAccount()?.deviceId ?? "");
}

/**
 * Brings up what waits for a person who has just come online, if anything does.
 * @param {import("../shell/app.js").App} app
 */
export async function greet(app) {
  const { admin, passwordResets } = app.session.me;
  /** @type {{problems: {kind: string}[]} | undefined} */
  const settings = admin ? await api.get("/admin/settings").catch(() => {}) : undefined;
  const certificate = Boolean(settings?.problems.some(({ kind }) => kind === "certificate"));
  if (!passwordResets && !certificate && !sessionStorage.getItem(RESUME)) return;
  await lazy(
    () => import("./greeting.js"),
    (module) => module.showWaiting(app, certificate),
  );
}
