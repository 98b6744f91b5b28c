// The one owner of what counts as read: a message that was on screen, under no overlay, in a window
// that had the focus. A receipt covers everything before it, so none passes a message not yet seen.

import { closeRoomNotifications } from "../push/index.js";
import { isNews } from "../state/messages.js";
import { observable } from "../state/observe.js";
import { attentive } from "../ui/input.js";

/** @typedef {import("../net/types.js").Room} Room */

export class Reading {
  /** The seq after which the "Unread" line goes. */
  markerAfter = Infinity;
  /** Whether something unread lies above what is on screen. */
  passed = false;

  /** @type {Set<number>} */
  #seen = new Set();
  #caughtUp = true;
  #looked = false;
  #store;
  #scrollback;

  /**
   * @param {import("../state/store.js").Store} store
   * @param {import("../state/scrollback.js").Scrollback} scrollback
   */
  constructor(store, scrollback) {
    this.#store = store;
    this.#scrollback = scrollback;
    observable(this);
  }

  /**
   * Takes account of what is on screen.
   * @param {Room} room as the server has it now
   * @param {number[]} onScreen the seq of each row, from the top
   */
  look(room, onScreen) {
    const { roomId, readSeq } = room;
    if (attentive()) {
      for (const seq of onScreen) if (seq > readSeq) this.#seen.add(seq);
      if (room.unread > 0) this.#report(roomId, this.#firstUnseen(room) - 1);
    }
    const now = this.#store.room(roomId) ?? room;
    // A message that is read as it arrives needs no line, but those that were waiting do.
    const waited = this.#looked ? now.unread : room.unread;
    if (waited > 0 && this.#caughtUp) this.markerAfter = readSeq;
    this.#caughtUp = now.unread === 0;
    this.#looked = true;
    this.passed = now.unread > 0 && onScreen.length > 0 && this.#firstUnseen(now) < onScreen[0];
  }

  /**
   * The person has chosen to pass over everything unread.
   * @param {Room} room
   */
  skip({ roomId, unread, lastSeq }) {
    if (unread > 0) this.#report(roomId, lastSeq);
  }

  /**
   * The seq from which messages may be unseen.
   * @param {Room} room
   */
  #firstUnseen({ readSeq, unread }) {
    const { messages, older, newer } = this.#scrollback;
    const waiting = messages.filter((message) => message.seq > readSeq && isNews(message, this.#store.me.actorId));
    const holdsFirst = !older || messages[0]?.seq <= readSeq + 1 || (!newer && waiting.length >= unread);
    if (!holdsFirst) return readSeq + 1;
    return waiting.find(({ seq }) => !this.#seen.has(seq))?.seq ?? Math.max(messages.at(-1)?.seq ?? 0, readSeq) + 1;
  }

  /**
   * @param {string} roomId
   * @param {number} seq
   */
  #report(roomId, seq) {
    this.#store.markRead(roomId, seq);
    for (const seen of this.#seen) if (seen <= seq) this.#seen.delete(seen);
    if (this.#store.room(roomId)?.unread === 0) void closeRoomNotifications(roomId);
  }
}
