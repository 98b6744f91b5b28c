// A person's rooms, newest activity first. The list is read a page at a time, and after that only
// the rooms that change are read again.

import { Channel, batched } from "./channel.js";
import { ObservableMap, observable } from "./observe.js";

/** @typedef {import("../net/types.js").Room} Room */
/** @typedef {{roomId: string, reason: "removed" | "left" | "deleted" | "unknown", by?: string}} Gone */
/** @typedef {{rooms: Room[], next?: string, unread?: number, gone?: Gone[]}} Answer */
/** @typedef {{roomId: string, name: string} & Partial<Gone>} Departure it has no reason until the server gives one */

const PAGE = 100;

export class RoomList {
  /** @type {Room[]} */
  all = [];
  /** Whether the server has listed the rooms since the page opened. */
  listed = false;
  /** @type {string | undefined} where the next page starts */
  next;
  /** @type {Departure[]} rooms that went, until the person has been told and has dismissed it */
  departures = [];
  /** @type {Channel<string>} */
  dropped = new Channel();
  failed = new Channel();

  /** Unread messages in rooms that have not been loaded. */
  #beyond = observable({ unread: 0 });
  /** @type {ObservableMap<string, Room | null>} null for one that the server says is not this person's */
  #byId = new ObservableMap();
  /** @type {Set<string>} asked for by ID, and so kept however quiet they are */
  #sought = new Set();
  /** Answers may cross, so requests are numbered, and each room remembers the last that spoke of it. */
  #requests = 0;
  /** @type {Map<string, number>} */
  #asOf = new Map();
  #firstPage = 0;
  #get;
  #catchUp;

  /**
   * @param {typeof import("../net/http.js").api.get} get
   * @param {(room: Room, news: boolean) => Room} catchUp adds what the socket has said since the server read
   *   the room; `news` is false for a room that is new only to this page
   */
  constructor(get, catchUp) {
    this.#get = get;
    this.#catchUp = catchUp;
    observable(this);
  }

  /** What is kept for the next visit. */
  snapshot() {
    return { rooms: this.all.slice(0, 2 * PAGE), departures: this.departures };
  }

  /** @param {Partial<ReturnType<RoomList["snapshot"]>>} snapshot */
  restore({ rooms = [], departures = [] }) {
    this.#arrange(rooms);
    this.departures = departures;
  }

  get unread() {
    return this.all.reduce((sum, room) => sum + room.unread, this.#beyond.unread);
  }

  /** @param {string} roomId */
  get(roomId) {
    return this.#byId.get(roomId) ?? undefined;
  }

  /**
   * A room that may lie past the loaded pages: undefined while it is asked for, and null if there is none.
   * @param {string} roomId
   */
  find(roomId) {
    const room = this.#byId.get(roomId);
    const asked = this.#sought.has(roomId);
    this.#sought.add(roomId);
    if (room === undefined && !asked) this.#seek();
    return room;
  }

  #seek = batched(() => this.listed && this.refresh(this.#unanswered(), false));

  #unanswered() {
    return [...this.#sought].filter((roomId) => !this.#byId.has(roomId));
  }

  /** Reads the first page, and checks on the rooms that it does not hold. */
  async reload() {
    const { answer, request } = await this.#ask({ limit: PAGE });
    if (!answer || request < this.#firstPage) return;
    this.#firstPage = request;
    const page = answer.rooms.filter((room) => this.#isCurrent(room, request));
    const paged = new Set(page.map((room) => room.roomId));
    const fresher = this.all.filter((room) => !this.#isCurrent(room, request));
    const rest = this.all.filter((room) => !paged.has(room.roomId) && this.#isCurrent(room, request));
    const kept = rest.filter((room, index) => index < PAGE || this.#sought.has(room.roomId));
    const caughtUp = page.map((room) => this.#catchUp(room, this.listed));
    this.#arrange([...fresher, ...page, ...kept]);
    for (const room of rest) if (!kept.includes(room)) this.#unload(room.roomId);
    this.next = answer.next;
    this.#take(caughtUp, answer, request);
    this.listed = true;
    const unexplained = this.departures.filter((departure) => !departure.reason);
    await this.refresh([...[...kept, ...unexplained].map((room) => room.roomId), ...this.#unanswered()], false);
  }

  async loadMore() {
    const before = this.next;
    const { answer, request } = await this.#ask({ limit: PAGE, before });
    if (!answer || before !== this.next) return;
    const page = answer.rooms.filter((room) => this.#isCurrent(room, request));
    const paged = new Set(page.map((room) => room.roomId));
    const caughtUp = page.map((room) => this.#catchUp(room, false));
    this.#arrange([...this.all.filter((room) => !paged.has(room.roomId)), ...page]);
    this.next = answer.next;
    this.#take(caughtUp, answer, request);
  }

  /**
   * Reads some rooms again.
   * @param {string[]} roomIds
   * @param {boolean} [news]
   */
  async refresh(roomIds, news = true) {
    for (let from = 0; from < roomIds.length; from += PAGE) {
      const asked = roomIds.slice(from, from + PAGE);
      const { answer, request } = await this.#ask({ roomId: asked });
      if (!answer) return;
      for (const roomId of asked) {
        if (answer.rooms.some((room) => room.roomId === roomId) || !this.#isCurrent({ roomId }, request)) continue;
        this.drop(roomId, request);
        const gone = answer.gone?.find((one) => one.roomId === roomId) ?? { reason: /** @type {const} */ ("unknown") };
        this.departures = this.departures.map((one) => (one.roomId === roomId ? { ...one, ...gone } : one));
      }
      const rooms = answer.rooms.filter((room) => this.#isCurrent(room, request));
      this.#take(
        rooms.map((room) => this.#catchUp(room, news)),
        answer,
        request,
      );
    }
  }

  /**
   * Replaces a room, and moves it if it has a newer message.
   * @param {Room} room
   */
  put(room) {
    const { roomId, last } = room;
    const known = this.get(roomId);
    this.#byId.set(roomId, room);
    const others = this.all.filter((other) => other.roomId !== roomId);
    const stays = known && (last?.seq ?? 0) <= (known.last?.seq ?? 0);
    const at = stays
      ? this.all.findIndex((other) => other.roomId === roomId)
      : others.findLastIndex((other) => last && other.last && other.last.time > last.time) + 1;
    this.all = others.toSpliced(at, 0, room);
  }

  /**
   * Takes out a room that is no longer this person's.
   * @param {string} roomId
   * @param {number} [request] that said so, if the socket did not
   */
  drop(roomId, request = ++this.#requests) {
    const room = this.get(roomId);
    this.#asOf.set(roomId, request);
    this.#byId.set(roomId, null);
    if (!room) return;
    this.all = this.all.filter((other) => other.roomId !== roomId);
    this.departures = [...this.departures, { roomId, name: room.name }];
    this.dropped.emit(roomId);
  }

  /** @param {string} roomId */
  dismiss(roomId) {
    this.departures = this.departures.filter((departure) => departure.roomId !== roomId);
  }

  /** @param {string} roomId */
  #unload(roomId) {
    this.#byId.delete(roomId);
    this.dropped.emit(roomId);
  }

  /** @param {import("../net/http.js").Query} query */
  async #ask(query) {
    const request = ++this.#requests;
    /** @type {Answer | undefined} */
    const answer = await this.#get("/rooms", query).catch(() => this.failed.emit());
    return { answer, request };
  }

  /**
   * @param {{roomId: string}} room
   * @param {number} request
   */
  #isCurrent({ roomId }, request) {
    return request >= (this.#asOf.get(roomId) ?? 0);
  }

  /** @param {Room[]} rooms */
  #arrange(rooms) {
    this.all = rooms;
    for (const room of rooms) this.#byId.set(room.roomId, room);
  }

  /**
   * @param {Room[]} rooms
   * @param {Answer} answer
   * @param {number} request
   */
  #take(rooms, { unread = 0 }, request) {
    for (const room of rooms) {
      this.#asOf.set(room.roomId, request);
      this.put(room);
      this.dismiss(room.roomId);
    }
    const loaded = this.all.reduce((sum, room) => sum + room.unread, 0);
    this.#beyond.unread = this.next ? Math.max(0, unread - loaded) : 0;
  }
}
