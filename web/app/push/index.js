// The app's side of notifications: the worker, the subscription, taps, and clearing the tray.

import { api } from "../net/http.js";
import { dismissAllNotices, dismissNotice, mountNotices } from "./notice.js";
import { roomOf } from "./payload.js";
import { resync, unsubscribe } from "./subscription.js";
import { register, shownNotifications } from "./worker.js";

export { showNotice } from "./notice.js";

/** @typedef {import("../net/types.js").Room} Room */
/** @typedef {{me: {actorId: string}, rooms: () => Room[], openRoom: (roomId: string | null) => unknown}} Context */

/** How long a tap waits for the server, and for the page to hear of a room that is new to it. */
const CATCH_UP_MS = 5000;

/** @type {(ms: number) => Promise<undefined>} */
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Ends the listeners of the account that is signed in. */
let session = new AbortController();

/**
 * Call it whenever an account is signed in, at the start or later.
 * @param {Context} ctx
 */
export function startPush(ctx) {
  session.abort();
  session = new AbortController();
  const { signal } = session;
  // Offline, each of these is simply left for its next occasion.
  const sync = () => resync(ctx.me.actorId).catch(() => {});
  const tidy = () => closeStale().catch(() => {});

  /** @param {MessageEvent} event */
  const onTap = ({ data }) => data?.type === "open-room" && followTap(ctx, data.roomId);
  navigator.serviceWorker?.addEventListener("message", onTap, { signal });
  // A hidden page may be behind a lock screen, or pictured in the app switcher.
  const onVisibility = () => (document.hidden ? dismissAllNotices() : tidy());
  document.addEventListener("visibilitychange", onVisibility, { signal });
  addEventListener("focus", tidy, { signal });
  addEventListener("online", sync, { signal });

  mountNotices();
  register();
  sync();
  tidy();
}

/** Leaves nothing of an account that signed out: no subscription, notification or notice. */
export async function stopPush() {
  session.abort();
  dismissAllNotices();
  await Promise.allSettled([unsubscribe(), close(() => true)]);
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

/** @param {(roomId: string | null) => boolean} chosen */
async function close(chosen) {
  for (const shown of await shownNotifications()) {
    // Safari shows a declarative push without the worker, and keeps the address on the notification.
    const navigate = shown.data?.navigate ?? /** @type {{navigate?: string}} */ (shown).navigate;
    if (chosen(roomOf(navigate))) shown.close();
  }
}
