// A visit to the OpenID Connect provider, which sends the browser back to the app's root.

import { api } from "../net/http.js";
import { scope } from "../state/account.js";
import { RESUME } from "./arrival.js";
import { enter, proceed } from "./enter.js";

const VISIT = `${scope}:visit`;

/**
 * Leaves the page.
 * @param {"sign-in" | "link" | "prove"} purpose
 */
export async function visitProvider(purpose) {
  const { url } = await api.post("/oidc/start", { purpose });
  sessionStorage.setItem(VISIT, JSON.stringify({ purpose, from: location.href }));
  location.assign(url);
}

/**
 * The provider can send the browser back only to the public address, where the cookies would differ.
 * @param {import("./enter.js").Ways} ways
 */
export function providerWorks({ provider, publicUrl }) {
  return Boolean(provider) && new URL(publicUrl).origin === location.origin;
}

/** Hands the server what the provider gave, and goes back to where the visit began. */
export async function finishVisit() {
  const query = new URLSearchParams(location.search);
  const { purpose, from = "" } = JSON.parse(sessionStorage.getItem(VISIT) ?? "{}");
  sessionStorage.removeItem(VISIT);
  history.replaceState(null, "", new URL(from || location.pathname, location.href));
  // Whoever declines at the provider has nothing to be told.
  if (query.get("error") === "access_denied") return proceed(from);
  const session = await enter("/oidc/finish", { state: query.get("state"), code: query.get("code") ?? "" });
  if (!session) sessionStorage.setItem(RESUME, JSON.stringify({ done: purpose }));
  proceed(from);
}
