// This browser's Web Push subscription, and keeping the server's copy of it current.

import { locale } from "../i18n/index.js";
import { api, root } from "../net/http.js";
import { register } from "./worker.js";

/** @typedef {"none" | "content-free" | "sender" | "preview"} Level */
/**
 * @typedef {object} Device
 * @property {Level} level
 * @property {Level} serverLevel
 * @property {string} locale
 * @property {string} vapidKey
 * @property {{type: "webpush" | "ntfy" | "feed", host: string} | null} push
 */

// Holds the account that turned push on here. Another account in this browser does not inherit it.
const WANTED_BY = `hagaki.push ${root.pathname}`;

/**
 * Why this browser cannot subscribe, if it cannot.
 * @returns {"insecure" | "install" | "unsupported" | "denied" | null}
 */
export function obstacle() {
  if (!isSecureContext) return "insecure";
  if (!("PushManager" in window && "Notification" in window && navigator.serviceWorker)) {
    // An iPad calls itself a Mac, but no Mac has a touch screen.
    const ios = /iPhone|iPad|Macintosh/.test(navigator.userAgent) && navigator.maxTouchPoints > 0;
    return ios && !matchMedia("(display-mode: standalone)").matches ? "install" : "unsupported";
  }
  return Notification.permission === "denied" ? "denied" : null;
}

/**
 * Asks for permission and subscribes. Safari and Firefox ask only during a click, so the caller
 * must await nothing first.
 * @param {string} actorId
 * @param {Device} device
 * @returns {Promise<boolean>} whether permission was given
 */
export async function enablePush(actorId, device) {
  if ((await Notification.requestPermission()) !== "granted") return false;
  await subscribe(device);
  localStorage.setItem(WANTED_BY, actorId);
  return true;
}

/** Ends the browser's subscription. The server's copy is the caller's to remove or replace. */
export async function unsubscribe() {
  localStorage.removeItem(WANTED_BY);
  const registration = await navigator.serviceWorker?.getRegistration(root);
  await (await registration?.pushManager?.getSubscription())?.unsubscribe();
}

/**
 * Runs at each start, because iOS never says that a subscription changed, and signing in again
 * ends the server's copy.
 * @param {string} actorId
 */
export async function resync(actorId) {
  /** @type {Device} */
  const device = await api.get("/device");
  if (device.locale !== locale) await api.patch("/device", { locale });
  if (localStorage.getItem(WANTED_BY) !== actorId || device.push?.type === "ntfy") return;
  if (!obstacle() && Notification.permission === "granted") await subscribe(device);
  else if (device.push?.type === "webpush") await api.delete("/device/push");
}

/** @param {Device} device */
async function subscribe(device) {
  if (!(await register())) throw new DOMException("No service worker", "NotSupportedError");
  const { pushManager } = await navigator.serviceWorker.ready;
  const key = atob(device.vapidKey.replaceAll("-", "+").replaceAll("_", "/"));
  const old = await pushManager.getSubscription();
  const oldKey = String.fromCharCode(...new Uint8Array(old?.options.applicationServerKey ?? []));
  // A subscription that the server has dropped was answered 410, and one made for another key is
  // refused by the push service. The browser would hand either back for ever.
  if (device.push?.type !== "webpush" || oldKey !== key) await old?.unsubscribe();
  const subscription = await pushManager.subscribe({
    userVisibleOnly: true,
    applicationServerKey: Uint8Array.from(key, (byte) => byte.charCodeAt(0)),
  });
  await api.put("/device/push", subscription.toJSON());
}
