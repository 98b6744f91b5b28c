// The unread count on the tab and on the installed app's icon. While the app is closed, the service
// worker adds to the count that is left for it here, so no push has to carry one.

import { root } from "../net/http.js";

const CACHE = `hagaki-unread ${root.href}`;

/** @param {number} unread */
export async function showUnread(unread) {
  document.title = unread > 0 ? `(${unread}) Hagaki` : "Hagaki";
  if (!navigator.setAppBadge) return;
  // A browser refuses either for an app that is not installed, or in a private window.
  await Promise.allSettled([navigator.setAppBadge(unread), leaveCount(unread)]);
}

/** @param {number} unread */
async function leaveCount(unread) {
  if (unread === 0) await caches.delete(CACHE);
  else await (await caches.open(CACHE)).put(root, new Response(String(unread)));
}
