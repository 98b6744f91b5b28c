// The service worker: it opens the app offline, shows pushes and routes taps.
//
// Of what the server sends, it stores only the app's own files. Media and API answers never pass
// through it, because a stored copy would outlive the permission to read it.

// The server puts RELEASE before this script: the app's files, and a hash of their contents.
const worker = /** @type {ServiceWorkerGlobalScope & {RELEASE: {version: string, assets: string[]}}} */ (
  /** @type {unknown} */ (self)
);
const scope = worker.registration.scope;

// Several Hagakis may share an origin under different paths.
const CACHE_PREFIX = `hagaki ${scope} `;
const CACHE = CACHE_PREFIX + worker.RELEASE.version;
const ASSETS = new Set(worker.RELEASE.assets.map((path) => new URL(path, scope).href));

/** How long a page waits for a silent network before it opens from the cache. */
const PATIENCE_MS = 3000;

/** Pages that opened from the cache. Their modules come from there too, so that versions match. */
const offlinePages = new Set();

worker.addEventListener("install", (event) => event.waitUntil(install()));
worker.addEventListener("activate", (event) => event.waitUntil(activate()));

worker.addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.method === "POST" && request.url === `${scope}share`) event.respondWith(keepShared(request));
  if (request.method !== "GET") return;
  if (request.mode === "navigate" && isPage(request.url)) event.respondWith(page(event));
  else if (ASSETS.has(request.url)) event.respondWith(asset(event));
});

worker.addEventListener("push", (event) => event.waitUntil(Promise.all([show(event.data), count(event.data)])));

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(openApp(event.notification.data?.navigate ?? scope));
});

worker.addEventListener("pushsubscriptionchange", (event) => event.waitUntil(resubscribe()));

async function install() {
  const cache = await caches.open(CACHE);
  await cache.addAll([...ASSETS]);
  await worker.skipWaiting();
}

async function activate() {
  const older = (await caches.keys()).filter((name) => name.startsWith(CACHE_PREFIX) && name !== CACHE);
  await Promise.all(older.map((name) => caches.delete(name)));
  await worker.clients.claim();
}

/** @param {string} url */
function isPage(url) {
  return url.startsWith(scope) && /^(rooms\/[^/?#]+)?([?#]|$)/.test(url.slice(scope.length));
}

/** @param {string} url */
function stored(url) {
  return caches.match(url, { cacheName: CACHE, ignoreVary: true });
}

/**
 * Asks the network first, so that an upgrade shows at the next load. A proxy's 5xx means that the
 * server is down, which is being offline.
 * @param {Request} request
 * @param {Response | undefined} copy
 * @returns {Promise<Response>}
 */
function freshOr(request, copy) {
  if (!copy) return fetch(request);
  return new Promise((resolve) => {
    setTimeout(resolve, PATIENCE_MS, copy);
    fetch(request).then(
      (response) => resolve(response.status < 500 ? response : copy),
      () => resolve(copy),
    );
  });
}

/** @param {FetchEvent} event */
async function page({ request, resultingClientId }) {
  const copy = await stored(scope);
  const response = await freshOr(request, copy);
  if (response === copy) offlinePages.add(resultingClientId);
  return response;
}

/** @param {FetchEvent} event */
async function asset({ request, clientId }) {
  const copy = await stored(request.url);
  return copy && offlinePages.has(clientId) ? copy : freshOr(request, copy);
}

/**
 * Keeps what another app shared until the page has asked which room it is for. None of it reaches
 * the server before the person presses Send.
 * @param {Request} request
 */
async function keepShared(request) {
  const cache = await caches.open(`hagaki-share ${scope}`);
  await cache.put(`${scope}share/${crypto.randomUUID()}`, new Response(await request.formData()));
  return Response.redirect(`${scope}#share`, 303);
}

/** Pushes that come together are counted in turn. */
let counted = Promise.resolve();

/**
 * Adds a push to the count that the page left for the app's icon. A silent push stands for no message.
 * @param {PushMessageData | null} data
 */
function count(data) {
  if (!worker.navigator.setAppBadge || read(data).silent) return counted;
  return (counted = counted.then(addUnread).catch(() => {}));
}

async function addUnread() {
  const pages = await worker.clients.matchAll({ type: "window" });
  // A page on screen keeps the true count itself.
  if (pages.some((page) => page.visibilityState === "visible" && isPage(page.url))) return;
  const cache = await caches.open(`hagaki-unread ${scope}`);
  const unread = Number((await (await cache.match(scope))?.text()) ?? 0) + 1;
  await cache.put(scope, new Response(String(unread)));
  await worker.navigator.setAppBadge(unread);
}

const COVER_TAG = "hagaki-cover";

// Chromium loses track of a notification if the tray is read while it is being shown, so the two never overlap.
let showing = 0;
let sweeping = Promise.resolve();

/**
 * Shows exactly what the server decided, and fetches nothing to add to it. Every push must be
 * shown, even cover or an unreadable one: browsers end a subscription whose pushes show nothing.
 * @param {PushMessageData | null} data
 */
async function show(data) {
  const { title, body, image, tag, navigate, silent = false } = read(data);
  const options = {
    body,
    // The session cookie belongs to this origin, whichever one the server's public URL names.
    image: image?.replace(/^.*\/(?=api\/v1\/media\/)/, scope),
    tag: silent ? COVER_TAG : tag || "hagaki",
    // False would ask for a sound whatever the device's own settings say.
    silent: silent || null,
    // Without it Chromium replaces a notification of the same tag in silence.
    renotify: !silent,
    icon: await inlined("icons/icon-192.png"),
    badge: await inlined("icons/badge.png"),
    data: { navigate: navigate ?? `${scope}#unread` },
  };
  showing++;
  await sweeping;
  await worker.registration.showNotification(title || "Hagaki", options).finally(() => showing--);
  if (silent && showing === 0) await (sweeping = closeEarlierCover().catch(() => {}));
}

/** Safari ignores tags, so there a cover does not replace the one before it. */
async function closeEarlierCover() {
  const covers = await worker.registration.getNotifications({ tag: COVER_TAG });
  for (const earlier of covers.slice(0, -1)) earlier.close();
}

/**
 * A stored icon as a data URL. Given an address, Chromium holds the notification back for up to 90
 * seconds while it asks a server that may be out of reach, as a home server often is.
 * @param {string} path
 */
async function inlined(path) {
  try {
    const bytes = await (await stored(scope + path))?.arrayBuffer();
    return bytes && `data:image/png;base64,${btoa(String.fromCharCode(...new Uint8Array(bytes)))}`;
  } catch {
    return undefined;
  }
}

/**
 * @param {PushMessageData | null} data
 * @returns {{title?: string, body?: string, image?: string, tag?: string, navigate?: string, silent?: boolean}}
 */
function read(data) {
  try {
    return data?.json().notification ?? {};
  } catch {
    return {};
  }
}

/**
 * An open window is told where to go rather than reloaded, so that an upload
 * under way survives the tap. Only the room is taken from the address: a tap
 * never leaves the app, even if the server's public URL names another host.
 * @param {string} navigate
 */
async function openApp(navigate) {
  const room = /\/rooms\/([^/?#]+)$/.exec(navigate)?.[1];
  const windows = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  const open = windows.find((client) => isPage(client.url));
  if (!open) {
    await worker.clients.openWindow(scope + (room ? `rooms/${room}` : "#unread"));
    return;
  }
  open.postMessage({ type: "open-room", roomId: room ? decodeURIComponent(room) : null });
  await open.focus();
}

/** Follows a subscription that the browser replaced, unless the device has since chosen ntfy. */
async function resubscribe() {
  const answer = await fetch(new URL("api/v1/device", scope));
  if (!answer.ok) return;
  const { push, vapidKey } = await answer.json();
  if (push?.type !== "webpush") return;
  const subscription = await worker.registration.pushManager.subscribe({
    userVisibleOnly: true,
    applicationServerKey: vapidKey,
  });
  await fetch(new URL("api/v1/device/push", scope), {
    method: "PUT",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(subscription),
  });
}
