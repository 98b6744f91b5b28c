// The app's side of notifications: the worker, the subscription, taps, and clearing the tray.

import { api } from "../net/http.js";
import { dismissAllNotices, dismissNotice, mountNotices } from "./notice.js";
import { roomOf } from "./payload.js";
import { resync, unsubscribe } from "./subscription.js";
import { register, shownNotifications } from "./worker.js";

export { showNotice } from "./notice.js";

/** Ends the listeners of the account that is signed in. */
let session = new AbortController();

/**
 * Call it whenever an account is signed in, at the start or later.
 * @param {{me: {actorId: string}, openRoom: (roomId: string | null) => unknown}} ctx
 */
export function startPush(ctx) {
  session.abort();
  session = new AbortController();
  const { signal } = session;
  // Offline, each of these is simply left for its next occasion.
  const sync = () => resync(ctx.me.actorId).catch(() => {});
  const tidy = () => closeStale().catch(() => {});

  /** @param {MessageEvent} event */
  const onTap = ({ data }) => data?.type === "open-room" && ctx.openRoom(data.roomId);
  navigator.serviceWorker?.addEventListener("message", onTap, { signal });
  // A hidden page may be behind a lock screen, or pictured in the app switcher.
  const onVisibility = () => (document.hidden ? dismissAllNotices() : tidy());
  document.addEventListener("visibilitychange", onVisibility, { signal });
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
 * A push cannot be taken back, so what has since been deleted, or read on another device, is
 * closed when the app opens.
 */
async function closeStale() {
  if ((await shownNotifications()).length === 0) return;
  /** @type {{rooms: import("../net/types.js").Room[]}} */
  const { rooms } = await api.get("/rooms");
  const waiting = rooms.filter((room) => room.unread > 0 && !room.last?.deleted);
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
