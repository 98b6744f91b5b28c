// All of a room's photos and videos, newest first. The server says how many each day has, which fixes
// every item's place and the true count; the items themselves are fetched when they are looked at.

import { api, path } from "../net/http.js";
import { batched } from "../state/channel.js";
import { amend } from "../state/messages.js";
import { observable, untracked } from "../state/observe.js";
import { isVisual, kindOf } from "./kinds.js";

/** @typedef {import("../net/types.js").RoomEvent} RoomEvent */
/** @typedef {{date: string, count: number, firstSeq: number, lastSeq: number}} Run messages of one day, in a row */

/**
 * One place in the gallery.
 * @typedef {object} Cell
 * @property {string} [date] as 2026-03-04
 * @property {import("../net/types.js").Attachment} [attachment]
 * @property {RoomEvent} [message]
 * @property {number} [before] until it is fetched, the seq below which it lies
 */

const PAGE = 200;
/** A fetch begins this many cells early, so that scrolling up is not a request for each row. */
const EARLY = 60;

export const timeZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

/** @param {RoomEvent} message */
export const cellsOf = (message) =>
  (message.attachments ?? []).filter((one) => isVisual(kindOf(one))).map((attachment) => ({ attachment, message }));

export class Catalog {
  /** @type {Cell[]} */
  cells = [];
  /** Whether `cells` has been counted. */
  ready = false;
  /** @type {unknown} */
  trouble = undefined;

  /** @type {Run[]} */
  #runs = [];
  /** @type {Map<number, RoomEvent>} */
  #messages = new Map();
  /** @type {{from: number, before: number}[]} the seqs of which `#messages` lacks nothing */
  #fetched = [];
  #work = observable({ fetching: /** @type {Promise<void> | undefined} */ (undefined) });
  /** Answers to what was asked before the last reset are void. */
  #resets = 0;
  #countings = 0;
  #log;
  #stops;

  /** @param {import("../state/log.js").RoomLog} log */
  constructor(log) {
    this.#log = log;
    observable(this);
    this.#stops = [log.applied.on((event) => this.#onEvent(event)), log.wasReset.on(() => this.reload())];
    this.reload();
  }

  close() {
    for (const stop of this.#stops) stop();
  }

  reload() {
    this.#resets++;
    this.#messages.clear();
    this.#fetched = [];
    this.trouble = undefined;
    if (this.ready) this.#arrange();
    void this.#count();
    // From the newest page on, live events keep it whole.
    void this.#fetch(Infinity);
  }

  /**
   * Fetches the first cell that is missing in a range. Call it from a view, which then runs again for the next.
   * @param {number} start
   * @param {number} end
   */
  need(start, end) {
    const { cells } = this;
    if (this.#work.fetching || this.trouble) return;
    let index = start + cells.slice(start, end).findIndex((cell) => cell.before);
    if (index < start) return;
    for (const earliest = index - EARLY; index > earliest && cells[index - 1]?.before;) index--;
    untracked(() => this.#fetch(Number(cells[index].before)));
  }

  /** @param {string} month as 2026-03 */
  async fetchMonth(month) {
    for (;;) {
      if (this.trouble) throw this.trouble;
      const cells = this.cells.filter((cell) => cell.date?.startsWith(month));
      const before = cells.find((cell) => cell.before)?.before;
      if (!before) return cells;
      await (this.#work.fetching ?? this.#fetch(before));
    }
  }

  async #count() {
    const counting = ++this.#countings;
    try {
      const { days } = await api.get(path`/rooms/${this.#log.roomId}/gallery`, { timeZone: timeZone() });
      if (counting !== this.#countings) return;
      this.#runs = days;
      this.ready = true;
      this.#arrange();
    } catch (error) {
      if (counting === this.#countings) this.trouble = error;
    }
  }

  #recount = batched(() => void this.#count(), 200);

  /** @param {number} before */
  #fetch(before) {
    const resets = this.#resets;
    const query = { kind: "media", limit: PAGE, before: before < Infinity ? before : undefined };
    return (this.#work.fetching = api
      .get(path`/rooms/${this.#log.roomId}/messages`, query)
      .then((page) => resets === this.#resets && this.#take(page, before))
      .catch((error) => resets === this.#resets && (this.trouble = error))
      .then(() => {
        if (resets === this.#resets) this.#work.fetching = undefined;
      }));
  }

  /**
   * @param {{messages: RoomEvent[], more: boolean, through: number}} page
   * @param {number} before
   */
  #take({ messages, more, through }, before) {
    for (const message of messages) this.#messages.set(message.seq, message);
    for (const event of this.#log.recent) if (event.seq > through) this.#apply(event);
    this.#fetched.push({ from: more ? messages[0].seq : 0, before });
    this.#arrange();
  }

  /** @param {RoomEvent} event */
  #onEvent(event) {
    if (!this.#apply(event)) return;
    this.#arrange();
    if (event.type !== "edit") this.#recount();
  }

  /**
   * @param {RoomEvent} event
   * @returns {boolean} whether the gallery may have changed
   */
  #apply(event) {
    if (event.type === "message") return cellsOf(event).length > 0 && Boolean(this.#messages.set(event.seq, event));
    if (event.type !== "edit" && event.type !== "delete") return false;
    for (const [seq, message] of this.#messages) this.#messages.set(seq, amend(message, event));
    return true;
  }

  #arrange() {
    const messages = [...this.#messages.values()].sort((a, b) => a.seq - b.seq);
    const days = this.#runs.toReversed().map(({ date, count, firstSeq, lastSeq }) => {
      const before = this.#firstMissing(lastSeq + 1);
      /** @type {Cell[]} */
      const cells = [];
      while (messages.length > 0 && messages[messages.length - 1].seq >= firstSeq) {
        const message = /** @type {RoomEvent} */ (messages.pop());
        if (message.seq <= lastSeq && message.seq >= before)
          cells.push(...cellsOf(message).map((one) => ({ ...one, date })));
      }
      while (before > firstSeq && cells.length < count) cells.push({ date, before });
      return { date, cells };
    });
    // Imported messages go under their first date, so the order of days need not be that of the log.
    this.cells = days.sort((a, b) => Number(a.date < b.date) - Number(a.date > b.date)).flatMap((day) => day.cells);
  }

  /**
   * Going down from `before`, the seq below which fetching must go on.
   * @param {number} before
   * @returns {number}
   */
  #firstMissing(before) {
    const range = this.#fetched.find((one) => one.from < before && before <= one.before);
    return range ? this.#firstMissing(range.from) : before;
  }
}
