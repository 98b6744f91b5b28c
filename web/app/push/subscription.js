// This browser's Web Push subscription, and keeping the server's copy of it current.

import { locale } from "../i18n/index.js";
import { api, root } from "../net/http.js";
import { changeDevice, loadDevice, ringing } from "./device.js";
import { register } from "./worker.js";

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
  return ringing.permission === "denied" ? "denied" : null;
}

/**
 * Asks for permission and subscribes. Safari and Firefox ask only during a click, so the caller
 * must await nothing first.
 * @param {string} actorId
 * @returns {Promise<boolean>} whether permission was given
 */
export async function enablePush(actorId) {
  ringing.permission = await Notification.requestPermission();
  if (ringing.permission !== "granted") return false;
  await subscribe(await loadDevice());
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
 * Runs whenever the app is connected or looked at again: iOS never says that a subscription changed,
 * and the server drops its copy when a session ends or the push service disowns it.
 * @param {string} actorId
 */
export async function resync(actorId) {
  const device = await loadDevice();
  if (device.locale !== locale) await changeDevice({ locale });
  if (localStorage.getItem(WANTED_BY) !== actorId || device.push?.type === "ntfy") return;
  if (!obstacle() && Notification.permission === "granted") await subscribe(device);
  else if (device.push?.type === "webpush") await api.delete("/device/push").then(loadDevice);
}

/** @param {import("./device.js").Device} device */
async function subscribe(device) {
  if (!(await register())) throw new DOMException("No service worker", "NotSupportedError");
  const { pushManager } = await navigator.serviceWorker.ready;
  const key = atob(device.vapidKey.replaceAll("-", "+").replaceAll("_", "/"));
  const old = await pushManager.getSubscription();
  const oldKey = String.fromCharCode(...new Uint8Array(old?.options.applicationServerKey ?? []));
  // A subscription that the server has dropped was answered 410, and one made for another key is
  // refused by the push service. The browser would hand either back for ever. One that only
  // outlived its session is kept, since Safari may make no other without a tap.
  const sound = device.push?.type === "webpush" || device.pushLost === "signed-out";
  if (!sound || oldKey !== key) await old?.unsubscribe();
  const subscription = await pushManager.subscribe({
    userVisibleOnly: true,
    applicationServerKey: Uint8Array.from(key, (byte) => byte.charCodeAt(0)),
  });
  await api.put("/device/push", subscription.toJSON());
  if (device.push?.type !== "webpush") await loadDevice();
}
