// Registers the service worker.

import { root } from "../net/http.js";

/** @type {Promise<ServiceWorkerRegistration | undefined> | undefined} */
let registering;

/**
 * Registers the worker once. It resolves to nothing where there can be none: on plain HTTP, or
 * where the browser's settings refuse it.
 */
export function register() {
  registering ??= (async () => {
    const script = new URL("sw.js", root).href;
    const { trustedTypes } = /** @type {any} */ (globalThis);
    const policy = trustedTypes?.createPolicy("worker", { createScriptURL: () => script });
    return navigator.serviceWorker?.register(policy?.createScriptURL(script) ?? script);
  })().catch(() => undefined);
  return registering;
}

/** The notifications of this app that the operating system holds now. */
export async function shownNotifications() {
  const registration = await navigator.serviceWorker?.getRegistration(root).catch(() => undefined);
  // Safari outside the Home Screen has workers but no notifications.
  return registration?.active && "getNotifications" in registration ? registration.getNotifications() : [];
}
