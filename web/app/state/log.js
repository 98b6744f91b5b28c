// The end of one room's log, and the cursor from which it resumes.

import { Channel } from "./channel.js";
import { amend, applyEvent } from "./messages.js";
import { ObservableMap, observable } from "./observe.js";

/** @typedef {import("../net/types.js").RoomEvent} RoomEvent */
/** @typedef {import("../net/socket.js").Frame} Frame */
/** @typedef {import("./messages.js").Change} Change */
/** @typedef {{actorId: string, delivered: number, read: number}} Receipt */
/** @typedef {Pick<RoomLog, "epoch" | "through" | "throughId" | "messages" | "more" | "receipts">} Snapshot */

const KEPT_MESSAGES = 60;
const KEPT_EVENTS = 500;

export class RoomLog {
  epoch = "";
  through = 0;
  throughId = "";
  /** @type {RoomEvent[]} the newest messages as they stand at `through` */
  messages = [];
  more = false;
  /** @type {Receipt[]} */
  receipts = [];

  /** Whether the server has said `joined`, so that what arrives is new and not a replay. */
  live = false;
  /** @type {RoomEvent[]} the last events, with no gap up to `through` */
  recent = [];
  /** @type {string[]} */
  present = [];
  /** @type {ObservableMap<string, ReturnType<typeof setTimeout>>} */
  typing = new ObservableMap();
  /** @type {import("../net/types.js").Member[]} */
  members = [];
  /** How often the members may have changed, and at which count they were last asked for. */
  memberChanges = 0;
  membersAsked = 0;
  /** The receipts that this socket has sent. */
  reported = { delivered: 0, read: 0 };

  /** @type {Channel<RoomEvent>} */
  applied = new Channel();
  /** Says that what was held before is void. */
  wasReset = new Channel();

  /** @type {ObservableMap<string, Change>} the last edit or the deletion of each message, since the page opened */
  #changes = new ObservableMap();

  /**
   * @param {string} roomId
   * @param {Snapshot} [snapshot]
   */
  constructor(roomId, snapshot) {
    this.roomId = roomId;
    Object.assign(this, snapshot);
    observable(this);
  }

  /** @returns {Snapshot} */
  snapshot() {
    const { epoch, through, throughId, messages, more, receipts } = this;
    return { epoch, through, throughId, messages, more, receipts };
  }

  /** The command that brings this log up to date. */
  catchUp() {
    const { roomId, epoch, through, throughId } = this;
    return epoch ? { type: "resume", roomId, epoch, after: through, afterId: throughId } : { type: "join", roomId };
  }

  /** @param {Receipt[]} receipts */
  join(receipts) {
    this.live = true;
    this.receipts = receipts;
    this.memberChanges++;
  }

  /** Forgets what only a socket can know. */
  pause() {
    this.live = false;
    this.present = [];
    this.reported = { delivered: 0, read: 0 };
  }

  /** @param {Frame} frame a `history` frame with `reset` */
  reset({ epoch, through, throughId, messages, more }) {
    Object.assign(this, { epoch, through, throughId, messages, more, recent: [] });
    // Later edits may have been missed, but a deletion is final.
    for (const [target, { type }] of this.#changes) if (type === "edit") this.#changes.delete(target);
    for (const { messageId: target, actorId, deleted, edited, text } of this.messages) {
      if (deleted || edited) this.#changes.set(target, { type: deleted ? "delete" : "edit", target, actorId, text });
    }
    this.wasReset.emit();
  }

  /**
   * Takes the next event, and no other.
   * @param {RoomEvent} event
   * @returns {"applied" | "seen" | "gap"}
   */
  apply(event) {
    if (event.epoch !== this.epoch || event.seq > this.through + 1) return "gap";
    if (event.seq <= this.through) return "seen";
    this.through = event.seq;
    this.throughId = event.messageId;
    const messages = applyEvent(this.messages, event);
    this.more ||= messages.length > KEPT_MESSAGES;
    this.messages = messages.slice(-KEPT_MESSAGES);
    if (this.recent.push(event) > KEPT_EVENTS) this.recent.shift();
    if (event.type === "edit" || event.type === "delete") this.#changes.set(event.target ?? "", event);
    if (event.type === "member") this.memberChanges++;
    this.applied.emit(event);
    return "applied";
  }

  /**
   * A message with the edit or deletion that may have followed its reading.
   * @param {RoomEvent} message
   */
  current(message) {
    const change = this.#changes.get(message.messageId);
    return change ? amend(message, change) : message;
  }

  /**
   * The events that something read at `through` lacks, or undefined if they are not all held.
   * @param {string} epoch
   * @param {number} through
   */
  since(epoch, through) {
    const missed = this.recent.filter((event) => event.seq > through);
    return epoch === this.epoch && missed.length >= this.through - through ? missed : undefined;
  }

  /** @param {Frame} frame a `receipt` frame, which in a crowded room gathers many people's */
  noteReceipts({ actorId, state, seq, gathered = [] }) {
    const all = new Map(this.receipts.map((receipt) => [receipt.actorId, receipt]));
    for (const told of [{ actorId, delivered: seq, read: state === "read" ? seq : 0 }, ...gathered]) {
      const { delivered = 0, read = 0 } = all.get(told.actorId) ?? {};
      const marks = { delivered: Math.max(delivered, told.delivered), read: Math.max(read, told.read) };
      all.set(told.actorId, { actorId: told.actorId, ...marks });
    }
    this.receipts = [...all.values()];
  }

  /**
   * Who, besides its sender, has reported a message.
   * @param {RoomEvent} message
   */
  witnesses({ actorId, seq }) {
    const others = this.receipts.filter((one) => one.actorId !== actorId);
    return {
      read: others.filter((one) => one.read >= seq).map((one) => one.actorId),
      delivered: others.filter((one) => one.read < seq && one.delivered >= seq).map((one) => one.actorId),
    };
  }
}
