// What this person's rooms hold, kept equal to the server by the socket and cached for offline use.

import { api } from "../net/http.js";
import { backoff } from "../net/socket.js";
import { Channel, batched } from "./channel.js";
import { RoomLog } from "./log.js";
import { amend } from "./messages.js";

/** @typedef {import("../net/types.js").Room} Room */
/** @typedef {import("../net/types.js").RoomEvent} RoomEvent */
/** @typedef {import("../net/socket.js").Frame} Frame */

/** The most active rooms are watched. Any other is heard of by a hint, which makes it one of them. */
const WATCHED = 50;
const TYPING_SHOWN = 5000;

export class Store {
  /** @type {Room[]} newest activity first */
  rooms = [];
  /** @type {import("../net/types.js").Person[]} */
  people = [];
  /** Whether the server has listed the rooms since the page opened. */
  listed = false;
  changed = new Channel();
  /** @type {Channel<RoomEvent>} another person's message, as it is sent and never from a replay */
  arrived = new Channel();
  /** @type {Channel<{roomId: string, through: number}>} */
  advanced = new Channel();

  /** @type {Map<string, RoomLog>} */
  #logs = new Map();
  /** @type {Set<string>} */
  #watched = new Set();
  /** @type {Set<RoomLog>} */
  #unsaved = new Set();
  /** @type {string | undefined} */
  #openId;
  /** How many room lists have been asked for, and which was last taken: answers may cross. */
  #listings = 0;
  #adopted = 0;
  #connection;
  #storage;
  #get;

  /**
   * @param {import("../net/types.js").Me} me
   * @param {import("../net/socket.js").Connection} connection
   * @param {import("./storage.js").Storage} storage
   * @param {typeof api.get} [get]
   */
  constructor(me, connection, storage, get = api.get) {
    this.me = me;
    this.#connection = connection;
    this.#storage = storage;
    this.#get = get;
    connection.frames.on((frame) => this.#receive(frame));
    connection.changed.on(() => {
      this.#watched.clear();
      for (const log of this.#logs.values()) log.pause();
      if (connection.state === "online") {
        this.#watch();
        void this.refresh();
        void this.refreshPeople();
      }
      this.changed.emit();
    });
  }

  /** Starts from what the last visit left. */
  async restore() {
    Object.assign(this, await this.#storage.get("cache", "lists"));
    const restored = this.rooms.map(
      async ({ roomId }) => new RoomLog(roomId, await this.#storage.get("cache", ["log", roomId])),
    );
    for (const log of await Promise.all(restored)) this.#logs.set(log.roomId, log);
  }

  /** @param {string | undefined} roomId */
  room(roomId) {
    return this.rooms.find((room) => room.roomId === roomId);
  }

  /** @param {string} actorId */
  person(actorId) {
    return actorId === this.me.actorId ? this.me : this.people.find((person) => person.actorId === actorId);
  }

  /** @param {string} actorId */
  nameOf(actorId) {
    return this.person(actorId)?.displayName ?? actorId;
  }

  /** @param {string} roomId */
  log(roomId) {
    const log = this.#logs.get(roomId) ?? new RoomLog(roomId);
    this.#logs.set(roomId, log);
    return log;
  }

  /**
   * Names the room on screen, which is watched however quiet it is.
   * @param {string | undefined} roomId
   */
  setOpen(roomId) {
    this.#openId = roomId;
    this.#watch();
  }

  /**
   * Reports that the person has seen a room up to `seq`.
   * @param {string} roomId
   * @param {number} seq
   */
  markRead(roomId, seq) {
    const room = this.room(roomId);
    const log = this.log(roomId);
    if (!room || !log.live || seq <= Math.max(room.readSeq, log.reported.read)) return;
    log.reported.read = seq;
    this.#connection.send({ type: "receipt", roomId, state: "read", seq });
    this.#applyRead(room, seq);
    this.#changed();
  }

  /** Reads the room list, and tries again for as long as the socket is up. */
  async refresh(failures = 0) {
    const listing = ++this.#listings;
    /** @type {{rooms: Room[]} | undefined} */
    const answer = await this.#get("/rooms").catch(() => undefined);
    if (answer && listing > this.#adopted) {
      this.#adopted = listing;
      this.#adopt(answer.rooms);
    } else if (listing === this.#listings && this.#connection.state === "online") {
      setTimeout(() => listing === this.#listings && this.refresh(failures + 1), backoff(failures));
    }
  }

  async refreshPeople() {
    // Until this succeeds, people go by their usernames.
    const answer = await this.#get("/people").catch(() => undefined);
    this.people = answer?.people ?? this.people;
    this.#changed();
  }

  #meetPeople = batched(() => void this.refreshPeople(), 100);

  /** @param {Room[]} rooms */
  #adopt(rooms) {
    const before = this.rooms;
    this.rooms = [...rooms];
    for (const { roomId } of before) if (!this.room(roomId)) this.#forget(roomId);
    for (const room of rooms) {
      const log = this.log(room.roomId);
      for (const event of log.since(room.epoch, room.lastSeq) ?? []) this.#summarize(room, event);
      this.#applyRead(room, log.reported.read);
      const known = before.find((one) => one.roomId === room.roomId);
      const { last } = room;
      if (last && !this.person(last.actorId)) this.#meetPeople();
      const unheard = this.listed && !this.#watched.has(room.roomId) && room.unread > (known?.unread ?? 0);
      if (unheard && last && last.actorId !== this.me.actorId) this.arrived.emit(last);
    }
    this.listed = true;
    this.#watch();
    this.#changed();
  }

  /** @param {string} roomId */
  #forget(roomId) {
    this.#unsaved.delete(this.log(roomId));
    this.#logs.delete(roomId);
    this.#watched.delete(roomId);
    this.rooms = this.rooms.filter((room) => room.roomId !== roomId);
    this.#cache(["log", roomId], undefined);
  }

  #watch() {
    if (this.#connection.state !== "online") return;
    const open = this.room(this.#openId);
    const wanted = new Set([...(open ? [open] : []), ...this.rooms.slice(0, WATCHED)].map((room) => room.roomId));
    for (const roomId of this.#watched) {
      if (wanted.has(roomId)) continue;
      this.log(roomId).pause();
      this.#connection.send({ type: "unsubscribe", roomId });
    }
    for (const roomId of wanted) if (!this.#watched.has(roomId)) this.#catchUp(this.log(roomId));
    this.#watched = wanted;
  }

  /** @param {RoomLog} log */
  #catchUp(log) {
    log.pause();
    this.#connection.send(log.catchUp());
  }

  /** @param {Frame} frame */
  #receive(frame) {
    if (frame.type === "rooms") return void this.refresh();
    const room = this.room(frame.roomId);
    if (!room || !this.#watched.has(room.roomId)) return;
    const log = this.log(room.roomId);
    switch (frame.type) {
      case "history":
        this.#replay(room, log, frame);
        break;
      case "joined":
        log.live = true;
        log.receipts = frame.receipts;
        break;
      case "left":
        if (frame.reason === "unsubscribed") return;
        this.#forget(room.roomId);
        void this.refresh();
        return this.#changed();
      case "error":
        if (log.live) return;
        this.#watched.delete(room.roomId);
        setTimeout(() => this.refresh(), backoff(2));
        return;
      case "presence":
        log.present = frame.actors;
        return this.changed.emit();
      case "typing":
        return this.#setTyping(log, frame.actorId, frame.actorId !== this.me.actorId);
      case "receipt":
        log.noteReceipt(frame);
        break;
      default:
        // An event of a type unknown here still takes its place in the log.
        if (!frame.epoch || !frame.seq) return;
        if (!this.#take(room, log, /** @type {RoomEvent} */ (frame)) && log.live) this.#catchUp(log);
    }
    this.#unsaved.add(log);
    this.#changed();
  }

  /**
   * @param {Room} room
   * @param {RoomLog} log
   * @param {Frame} frame
   */
  #replay(room, log, frame) {
    if (frame.reset) {
      log.reset(frame);
      this.advanced.emit({ roomId: room.roomId, through: Infinity });
      if (log.epoch !== room.epoch || log.through !== room.lastSeq) void this.refresh();
    } else if (!frame.messages.every((/** @type {RoomEvent} */ event) => this.#take(room, log, event))) {
      this.#connection.send({ type: "join", roomId: room.roomId });
    }
  }

  /**
   * @param {Room} room
   * @param {RoomLog} log
   * @param {RoomEvent} event
   * @returns {boolean} false if events before this one are missing
   */
  #take(room, log, event) {
    const outcome = log.apply(event);
    if (outcome !== "applied") return outcome === "seen";
    this.advanced.emit({ roomId: room.roomId, through: event.seq });
    this.#summarize(room, event);
    if (!event.target && !this.person(event.subject ?? event.actorId)) this.#meetPeople();
    if (event.type === "delete" && room.unread > 0) this.#recount();
    if (event.type === "message" && event.actorId !== this.me.actorId) {
      this.#setTyping(log, event.actorId, false);
      if (log.live) this.arrived.emit(event);
    }
    return true;
  }

  #recount = batched(() => void this.refresh(), 500);

  /**
   * Brings a room's line in the list up to an event. The server sends no hint for a watched room.
   * @param {Room} room
   * @param {RoomEvent} event
   */
  #summarize(room, event) {
    if (event.seq <= room.lastSeq) return;
    room.lastSeq = event.seq;
    if (event.type !== "message") {
      room.last &&= amend(room.last, event);
      return;
    }
    room.last = event;
    const unread = event.actorId !== this.me.actorId && event.seq > room.readSeq && !event.deleted;
    if (unread) room.unread++;
    const others = this.rooms.filter((other) => other !== room);
    const later = others.findLastIndex((other) => other.last && other.last.time > event.time);
    this.rooms = others.toSpliced(later + 1, 0, room);
  }

  /**
   * A count that is only partly read is left for the server to correct.
   * @param {Room} room
   * @param {number} seq
   */
  #applyRead(room, seq) {
    room.readSeq = Math.max(room.readSeq, seq);
    if (room.readSeq >= (room.last?.seq ?? 0)) room.unread = 0;
  }

  /**
   * @param {RoomLog} log
   * @param {string} actorId
   * @param {boolean} typing
   */
  #setTyping(log, actorId, typing) {
    clearTimeout(log.typing.get(actorId));
    const stop = () => this.#setTyping(log, actorId, false);
    if (typing) log.typing.set(actorId, setTimeout(stop, TYPING_SHOWN));
    else log.typing.delete(actorId);
    this.changed.emit();
  }

  #changed() {
    this.changed.emit();
    this.#save();
  }

  #save = batched(() => {
    this.#cache("lists", { rooms: this.rooms, people: this.people });
    for (const log of this.#unsaved) {
      this.#cache(["log", log.roomId], log.snapshot());
      if (log.live && log.through > log.reported.delivered) {
        log.reported.delivered = log.through;
        this.#connection.send({ type: "receipt", roomId: log.roomId, state: "delivered", seq: log.through });
      }
    }
    this.#unsaved.clear();
  }, 200);

  /**
   * @param {IDBValidKey} key
   * @param {unknown} value
   */
  #cache(key, value) {
    // The server has all of this, so a full disk costs only a slower start.
    this.#storage.set("cache", key, value).catch(() => {});
  }
}
