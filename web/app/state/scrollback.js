// The run of messages that the open room shows. It slides over the history and stays short, so a
// long room costs no more to draw than a new one.

import { ApiError, api, path } from "../net/http.js";
import { applyEvent } from "./messages.js";
import { ObservableMap, observable } from "./observe.js";

/** @typedef {import("../net/types.js").RoomEvent} RoomEvent */
/** @typedef {{messages: RoomEvent[], more: boolean, newer: boolean, epoch: string, through: number}} Page */

const PAGE = 50;
const MOST = 200;

export class Scrollback {
  /** @type {RoomEvent[]} */
  messages = [];
  /** Whether the room has messages before these, and after them. */
  older = false;
  newer = false;
  /** Whether the reader is at the newest message, so that the oldest may go as new ones come. */
  following = true;

  /** @type {ObservableMap<string, RoomEvent | null>} quoted messages that were fetched; null if gone */
  #quotes = new ObservableMap();
  /** @type {Map<string, RoomEvent | undefined>} those last seen in the window; undefined if asked for */
  #met = new Map();
  #log;
  #get;
  #stops;

  /**
   * @param {import("./log.js").RoomLog} log
   * @param {typeof api.get} [get]
   */
  constructor(log, get = api.get) {
    this.#log = log;
    this.#get = get;
    observable(this);
    this.#stops = [
      log.applied.on((event) => this.#apply(event)),
      log.wasReset.on(() => {
        this.#quotes.clear();
        this.#met.clear();
        this.showLatest();
      }),
    ];
    this.showLatest();
  }

  close() {
    for (const stop of this.#stops) stop();
  }

  showLatest() {
    this.#show(this.#log.messages, this.#log.more, false);
  }

  async loadOlder() {
    const first = this.messages[0];
    const before = first?.seq ?? this.#log.through + 1;
    const page = this.#current(await this.#fetch({ before }));
    if (this.messages[0]?.seq !== first?.seq) return;
    const earlier = page.messages.filter((message) => message.seq < before);
    const all = [...earlier, ...this.messages];
    this.#show(all.slice(0, MOST), page.more, this.newer || all.length > MOST);
  }

  async loadNewer() {
    const after = this.messages.at(-1)?.seq ?? 0;
    const page = this.#current(await this.#fetch({ after }));
    if ((this.messages.at(-1)?.seq ?? 0) !== after) return;
    const all = [...this.messages, ...page.messages];
    this.#show(all.slice(-MOST), this.older || all.length > MOST, page.newer);
  }

  /**
   * Slides to the part of the room that holds `seq`.
   * @param {number} seq
   */
  async reach(seq) {
    const before = this.older && seq < (this.messages[0]?.seq ?? Infinity);
    const beyond = this.newer && seq > (this.messages.at(-1)?.seq ?? 0);
    if (this.#log.epoch && !before && !beyond) return;
    const page = this.#current(await this.#fetch({ after: Math.max(0, seq - PAGE / 2) }));
    if (page.messages.length > 0) this.#show(page.messages, page.more, page.newer);
  }

  /**
   * The message that a reply quotes: undefined until it is known, and null if it is gone.
   * @param {string} messageId
   */
  quoted(messageId) {
    const shown = this.messages.find((message) => message.messageId === messageId);
    if (shown) this.#met.set(messageId, shown);
    else if (!this.#met.has(messageId) && this.#log.live) void this.#fetchQuote(messageId);
    const known = this.#met.get(messageId) ?? this.#quotes.get(messageId);
    return known && this.#log.current(known);
  }

  /** @param {string} messageId */
  async #fetchQuote(messageId) {
    this.#met.set(messageId, undefined);
    try {
      this.#quotes.set(messageId, await this.#get(path`/rooms/${this.#log.roomId}/messages/${messageId}`));
    } catch (error) {
      if (error instanceof ApiError && error.retryable) this.#met.delete(messageId);
      else this.#quotes.set(messageId, null);
    }
  }

  /**
   * @param {{before?: number, after?: number}} query
   * @returns {Promise<Page>}
   */
  #fetch(query) {
    return this.#get(path`/rooms/${this.#log.roomId}/messages`, { ...query, limit: PAGE });
  }

  /**
   * Applies the events that overtook a page on its way here.
   * @param {Page} page
   * @returns {Page}
   */
  #current(page) {
    const missed = this.#log.since(page.epoch, page.through);
    if (!missed) throw new ApiError("unavailable", "", true);
    return { ...page, messages: missed.reduce((all, event) => applyEvent(all, event, !page.newer), page.messages) };
  }

  /** @param {RoomEvent} event */
  #apply(event) {
    const all = applyEvent(this.messages, event, !this.newer);
    if (all.length <= MOST) this.#show(all, this.older, this.newer);
    else if (this.following) this.#show(all.slice(-MOST), true, false);
    else this.#show(all.slice(0, MOST), this.older, true);
  }

  /**
   * @param {RoomEvent[]} messages
   * @param {boolean} older
   * @param {boolean} newer
   */
  #show(messages, older, newer) {
    Object.assign(this, { messages, older, newer });
  }
}
