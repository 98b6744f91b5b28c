// What this person's rooms hold, kept equal to the server by the socket and cached for offline use.
// All of it is observable: a view that reads it follows it.

import { api, path } from "../net/http.js";
import { backoff } from "../net/socket.js";
import { Channel, batched } from "./channel.js";
import { Directory } from "./directory.js";
import { RoomLog } from "./log.js";
import { summarize, withRead } from "./messages.js";
import { ObservableMap, observable, pick, watch } from "./observe.js";
import { RoomList } from "./rooms.js";

/** @typedef {import("../net/types.js").Room} Room */
/** @typedef {import("../net/types.js").RoomEvent} RoomEvent */
/** @typedef {import("../net/socket.js").Frame} Frame */

/** The most active rooms are watched. Any other is heard of by a hint, which makes it one of them. */
const WATCHED = 50;
const TYPING_SHOWN = 5000;

export class Store {
  /** @type {string | undefined} the room on screen, which is watched however quiet it is */
  openId;
  /** @type {string[]} the rooms of the search results, likewise */
  foundIn = [];
  /** @type {string[]} this person's reactions, the latest first */
  recentEmoji = [];
  /** @type {Channel<RoomEvent>} another person's message, as it is sent and never from a replay */
  arrived = new Channel();
  /** @type {Channel<{roomId: string, through: number}>} */
  advanced = new Channel();

  /** @type {Map<string, RoomLog>} */
  #logs = new Map();
  /** @type {ObservableMap<string, true>} */
  #watched = new ObservableMap();
  /** @type {Set<RoomLog>} */
  #unsaved = new Set();
  #failures = 0;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #retry;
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
    this.list = new RoomList(get, (room, news) => this.#catchUpRoom(room, news));
    this.directory = new Directory(get);
    this.#connection = connection;
    this.#storage = storage;
    this.#get = get;
    observable(this);
    this.list.dropped.on((roomId) => this.#forget(roomId));
    this.list.failed.on(() => this.#tryAgain());
    connection.frames.on((frame) => this.#receive(frame));
    connection.changed.on(() => {
      this.#watched.clear();
      for (const log of this.#logs.values()) log.pause();
      if (connection.state !== "online") return;
      this.#failures = 0;
      void this.list.reload();
      void this.directory.reload();
    });
    watch(() => this.#watch());
  }

  /** Starts from what the last visit left, and keeps that up to date. */
  async restore() {
    const lists = (await this.#storage.get("cache", "lists")) ?? {};
    this.list.restore(lists);
    this.directory.restore(lists);
    this.recentEmoji = lists.recentEmoji ?? [];
    const restored = this.rooms.map(
      async ({ roomId }) => new RoomLog(roomId, await this.#storage.get("cache", ["log", roomId])),
    );
    for (const log of await Promise.all(restored)) this.#logs.set(log.roomId, log);
    watch(() => (this.#lists(), this.#save()));
  }

  /** Those loaded so far, newest activity first. */
  get rooms() {
    return this.list.all;
  }

  get listed() {
    return this.list.listed;
  }

  get people() {
    return this.directory.people;
  }

  /** Why rooms went, where that was not this person's own doing. */
  get notices() {
    return this.list.departures.filter(({ reason, by }) => reason && reason !== "left" && by !== this.me.actorId);
  }

  /** @param {string | undefined} roomId */
  room(roomId) {
    return roomId ? this.list.get(roomId) : undefined;
  }

  /**
   * @param {string} actorId
   * @returns {import("../net/types.js").Person | undefined}
   */
  person(actorId) {
    return actorId === this.me.actorId ? this.me : this.directory.person(actorId);
  }

  /** @param {string} actorId */
  nameOf(actorId) {
    return this.person(actorId)?.displayName ?? actorId;
  }

  /**
   * Who wrote a message, and when. Only a person's name is vouched for by the server.
   * @param {RoomEvent} message
   * @returns {{kind: "person" | "imported" | "hook", name: string, time: string}}
   */
  author({ actorId, time, imported, hook }) {
    if (imported) return { kind: "imported", name: imported.author, time: imported.time };
    return hook ? { kind: "hook", name: hook.name, time } : { kind: "person", name: this.nameOf(actorId), time };
  }

  /** @param {{actorId?: string, roomId?: string}} whose */
  pictureOf({ actorId, roomId = "" }) {
    return pick(() => {
      const { people, rooms } = this.directory.pictures;
      const [refs, id] = actorId ? [people, actorId] : [rooms, roomId];
      return Object.hasOwn(refs, id) ? refs[id] : undefined;
    });
  }

  /** @param {string} roomId */
  log(roomId) {
    const log = this.#logs.get(roomId) ?? new RoomLog(roomId);
    this.#logs.set(roomId, log);
    return log;
  }

  /**
   * A message that was fetched earlier, as it stands now. It is undefined once its room has gone.
   * @param {RoomEvent} message
   */
  current(message) {
    const { roomId } = message;
    return pick(() => Boolean(this.list.find(roomId))) ? this.log(roomId).current(message) : undefined;
  }

  /**
   * Whether a message is still there for this person.
   * @param {RoomEvent} message
   */
  stands(message) {
    const now = this.current(message);
    return Boolean(now && !now.deleted);
  }

  /**
   * A watched room's members. Reading them is what has them fetched, and fetched again after a change.
   * @param {string} roomId
   */
  members(roomId) {
    const log = this.log(roomId);
    if (log.live && log.membersAsked !== log.memberChanges) void this.#loadMembers(log);
    return log.members;
  }

  /** @param {RoomLog} log */
  async #loadMembers(log) {
    const changes = (log.membersAsked = log.memberChanges);
    const room = await this.#get(path`/rooms/${log.roomId}`).catch(() => undefined);
    if (!room) setTimeout(() => log.memberChanges++, backoff(3));
    else if (changes === log.membersAsked) log.members = room.members;
  }

  /**
   * Reports that the person has seen a room up to `seq`. conversation/reading.js decides when.
   * @param {string} roomId
   * @param {number} seq
   */
  markRead(roomId, seq) {
    const room = this.room(roomId);
    const log = this.log(roomId);
    if (!room || !log.live || seq <= Math.max(room.readSeq, log.reported.read)) return;
    log.reported.read = seq;
    this.#connection.send({ type: "receipt", roomId, state: "read", seq });
    this.list.put(withRead(room, seq));
  }

  /**
   * Reads one room again, or the top of the list.
   * @param {string} [roomId]
   */
  refresh(roomId) {
    return roomId ? this.list.refresh([roomId]) : this.list.reload();
  }

  #tryAgain() {
    clearTimeout(this.#retry);
    const again = () => this.#connection.state === "online" && this.list.reload();
    this.#retry = setTimeout(again, backoff(this.#failures++));
  }

  /**
   * @param {Room} listed
   * @param {boolean} news
   */
  #catchUpRoom(listed, news) {
    const log = this.log(listed.roomId);
    const missed = log.since(listed.epoch, listed.lastSeq) ?? [];
    const summarized = missed.reduce((room, event) => summarize(room, event, this.me.actorId), listed);
    const room = withRead(summarized, log.reported.read);
    const { last } = room;
    if (last) this.#meet(last);
    const unheard = news && !this.#watched.has(room.roomId) && room.unread > (this.room(room.roomId)?.unread ?? 0);
    if (unheard && last && last.actorId !== this.me.actorId) this.arrived.emit(last);
    return room;
  }

  /** @param {RoomEvent} event */
  #meet({ actorId, subject = actorId, target, hook }) {
    if (subject && !target && !hook && !this.person(subject)) this.directory.reloadSoon();
  }

  /** @param {string} roomId */
  #forget(roomId) {
    const log = this.log(roomId);
    log.pause();
    this.#unsaved.delete(log);
    this.#logs.delete(roomId);
    this.#watched.delete(roomId);
    this.#cache(["log", roomId], undefined);
  }

  #watch() {
    if (this.#connection.state !== "online") return;
    const shown = [this.openId, ...this.foundIn.slice(0, WATCHED)].flatMap((roomId) => this.room(roomId) ?? []);
    const wanted = new Set([...shown, ...this.rooms.slice(0, WATCHED)].map((room) => room.roomId));
    for (const roomId of this.#watched.keys()) {
      if (wanted.has(roomId)) continue;
      this.#watched.delete(roomId);
      this.log(roomId).pause();
      this.#connection.send({ type: "unsubscribe", roomId });
    }
    for (const roomId of wanted) {
      if (this.#watched.has(roomId)) continue;
      this.#watched.set(roomId, true);
      this.#catchUp(this.log(roomId));
    }
  }

  /** @param {RoomLog} log */
  #catchUp(log) {
    log.pause();
    this.#connection.send(log.catchUp());
  }

  /** @param {Frame} frame */
  #receive(frame) {
    if (frame.type === "rooms") return this.#roomsChanged(frame.roomIds);
    if (frame.type === "person") return this.#personChanged(frame.actorId);
    const { roomId = "" } = frame;
    if (!this.#watched.has(roomId)) return;
    const log = this.log(roomId);
    switch (frame.type) {
      case "history":
        this.#replay(log, frame);
        break;
      case "joined":
        log.join(frame.receipts);
        break;
      case "left":
        if (frame.reason === "unsubscribed") return;
        this.list.drop(roomId);
        return void this.refresh(roomId);
      case "error":
        if (!log.live) this.#watchLater(roomId);
        return;
      case "presence":
        log.present = frame.actors;
        return;
      case "typing":
        return this.#setTyping(log, frame.actorId, frame.actorId !== this.me.actorId);
      case "receipt":
        log.noteReceipts(frame);
        break;
      default:
        // An event of a type unknown here still takes its place in the log.
        if (!frame.epoch || !frame.seq) return;
        if (!this.#take(log, /** @type {RoomEvent} */ (frame)) && log.live) this.#catchUp(log);
    }
    this.#unsaved.add(log);
    this.#save();
  }

  /**
   * A room that could not be joined may have gone, which the list will say.
   * @param {string} roomId
   */
  #watchLater(roomId) {
    setTimeout(async () => {
      await this.refresh(roomId);
      if (this.#watched.has(roomId) && !this.log(roomId).live) this.#watched.delete(roomId);
    }, backoff(2));
  }

  /** @param {string[]} [roomIds] any of them, if left out */
  #roomsChanged(roomIds) {
    void (roomIds ? this.list.refresh(roomIds) : this.list.reload());
    this.directory.reloadPicturesSoon();
  }

  /** @param {string} actorId */
  #personChanged(actorId) {
    this.directory.reloadSoon();
    // A direct room goes by its other person's name.
    const direct = this.rooms.find((room) => room.peer === actorId);
    if (direct) void this.refresh(direct.roomId);
  }

  /**
   * @param {RoomLog} log
   * @param {Frame} frame
   */
  #replay(log, frame) {
    const { roomId } = log;
    if (frame.reset) {
      log.reset(frame);
      this.advanced.emit({ roomId, through: Infinity });
      const room = this.room(roomId);
      if (log.epoch !== room?.epoch || log.through !== room.lastSeq) this.#recount(roomId);
    } else if (!frame.messages.every((/** @type {RoomEvent} */ event) => this.#take(log, event))) {
      this.#connection.send({ type: "join", roomId });
    }
  }

  /**
   * @param {RoomLog} log
   * @param {RoomEvent} event
   * @returns {boolean} false if events before this one are missing
   */
  #take(log, event) {
    const { roomId } = log;
    const outcome = log.apply(event);
    const room = this.room(roomId);
    if (outcome !== "applied" || !room) return outcome !== "gap";
    this.advanced.emit({ roomId, through: event.seq });
    this.list.put(summarize(room, event, this.me.actorId));
    this.#meet(event);
    if ((event.type === "delete" && room.unread > 0) || event.subject === this.me.actorId) this.#recount(roomId);
    if (event.type === "message" && event.actorId !== this.me.actorId) {
      this.#setTyping(log, event.actorId, false);
      if (log.live && !event.imported) this.arrived.emit(event);
    }
    return true;
  }

  /** @type {Set<string>} */
  #doubted = new Set();

  /** @param {string} roomId a room whose line in the list only the server can work out */
  #recount(roomId) {
    this.#doubted.add(roomId);
    this.#askSoon();
  }

  #askSoon = batched(() => {
    void this.list.refresh([...this.#doubted]);
    this.#doubted.clear();
  }, 200);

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
  }

  #lists() {
    return { ...this.list.snapshot(), ...this.directory.snapshot(), recentEmoji: this.recentEmoji };
  }

  #save = batched(() => {
    this.#cache("lists", this.#lists());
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
