// The app's side of notifications: the worker, the subscription, taps, and clearing the tray.

import { api } from "../net/http.js";
import { isLeaving, scope } from "../state/account.js";
import { batched } from "../state/channel.js";
import { loadRoomChoices, ringing } from "./device.js";
import { dismissAllNotices, dismissNotice, mountNotices } from "./notice.js";
import { COVER_TAG, roomOf } from "./payload.js";
import { GUIDED, showGuide, silence } from "./silence.js";
import { resync, unsubscribe } from "./subscription.js";
import { register, shownNotifications } from "./worker.js";

export { showNotice } from "./notice.js";

/** @typedef {import("../net/types.js").Room} Room */
/** @typedef {import("../shell/app.js").App["context"]} Context */

/** How long a tap waits for the server, and for the page to hear of a room that is new to it. */
const CATCH_UP_MS = 5000;

/** Set by the page that let this person in. */
const JOINED = `${scope}:joined`;

/** @type {(ms: number) => Promise<undefined>} */
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Ends the listeners of the account that is signed in. */
const listening = new AbortController();

/**
 * Call it once, when the app is first online.
 * @param {Context} ctx
 */
export function startPush(ctx) {
  const { signal } = listening;
  const { connection } = ctx.session;
  /** @type {Promise<unknown> | undefined} */
  let syncing;
  // Offline, each of these is simply left for its next occasion.
  const sync = () =>
    (syncing ??= Promise.allSettled([resync(ctx.me.actorId), loadRoomChoices()]).then(() => (syncing = undefined)));
  const reloadChoices = batched(() => connection.state === "online" && loadRoomChoices().catch(() => {}), 500);
  const tidy = () => closeStale().catch(() => {});

  /** @param {MessageEvent} event */
  const onTap = ({ data }) => data?.type === "open-room" && followTap(ctx, data.roomId);
  navigator.serviceWorker?.addEventListener("message", onTap, { signal });
  // A hidden page may be behind a lock screen, or pictured in the app switcher.
  const onVisibility = () => (document.hidden ? dismissAllNotices() : Promise.all([tidy(), sync()]));
  document.addEventListener("visibilitychange", onVisibility, { signal });
  addEventListener("focus", tidy, { signal });
  connection.changed.on(() => connection.state === "online" && sync());
  connection.frames.on(({ type }) => type === "rooms" && reloadChoices());

  mountNotices();
  register();
  tidy();
  // Subscribing can hang while the browser's push service is out of reach.
  pause(CATCH_UP_MS).then(() => (ringing.settled = true));
  sync().then(() => {
    ringing.settled = true;
    offerGuide(ctx);
  });
}

/**
 * Opens the guide once: on joining, or at the first start from the Home Screen, where an iPhone
 * remembers nothing of the browser that it was added from.
 * @param {Context} ctx
 */
function offerGuide(ctx) {
  const fresh = sessionStorage.getItem(JOINED) || matchMedia("(display-mode: standalone)").matches;
  sessionStorage.removeItem(JOINED);
  const cause = silence();
  if (fresh && cause && cause !== "server" && localStorage.getItem(GUIDED) !== ctx.me.actorId) showGuide(ctx);
}

/**
 * Clears up after a session. Signing out also ends the subscription. After any other end, such as
 * a change of password elsewhere, push resumes when the same person signs in again.
 */
export async function stopPush() {
  listening.abort();
  dismissAllNotices();
  if (isLeaving()) localStorage.removeItem(GUIDED);
  await Promise.allSettled([isLeaving() && unsubscribe(), close(() => true)]);
}

/**
 * Also closes the content-free notification, which may be this room's and cannot say.
 * @param {string} roomId
 */
export async function closeRoomNotifications(roomId) {
  dismissNotice(roomId);
  dismissNotice(null);
  await close((shownFor) => shownFor === roomId || shownFor === null);
}

/**
 * A page in the background may have slept through the message, so the server is asked which room
 * is the newest unread one. Offline, the page's own list has to do.
 * @param {Context} ctx
 * @param {string | null} named
 */
async function followTap(ctx, named) {
  const deadline = Date.now() + CATCH_UP_MS;
  const asked = () => Promise.race([unreadRooms(), pause(CATCH_UP_MS)]).catch(() => undefined);
  const roomId = named ?? (await asked())?.[0]?.roomId ?? null;
  while (roomId && !ctx.rooms().some((room) => room.roomId === roomId) && Date.now() < deadline) await pause(100);
  ctx.openRoom(roomId);
}

/** Newest first. */
async function unreadRooms() {
  /** @type {{rooms: Room[]}} */
  const { rooms } = await api.get("/rooms");
  return rooms.filter((room) => room.unread > 0);
}

/**
 * A push cannot be taken back, so what has since been deleted, or read on another device, is
 * closed when the person comes to the app. So is that of the room they come to.
 */
async function closeStale() {
  if ((await shownNotifications()).length === 0) return;
  const open = document.hidden ? null : roomOf(location.pathname);
  const waiting = (await unreadRooms()).filter((room) => room.roomId !== open && !room.last?.deleted);
  await close((shownFor) => !waiting.some((room) => [null, room.roomId].includes(shownFor)));
}

/**
 * Cover is closed too, whatever is chosen.
 * @param {(roomId: string | null) => boolean} chosen
 */
async function close(chosen) {
  for (const shown of await shownNotifications()) {
    // Safari shows a declarative push without the worker, and keeps the address on the notification.
    const navigate = shown.data?.navigate ?? /** @type {{navigate?: string}} */ (shown).navigate;
    if (shown.tag === COVER_TAG || chosen(roomOf(navigate))) shown.close();
  }
}
