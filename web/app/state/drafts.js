// Whatever a person has typed or picked, until they send or discard it. A room has one draft for its
// next message, and one for each message that is being edited or corrected. The composer shows the
// one opened last. A change shows at once, and reaches the other tabs through storage.

import { observable } from "./observe.js";

/**
 * @typedef {object} Draft
 * @property {string} roomId
 * @property {string} slot "" for the next message
 * @property {number} opened orders a room's drafts
 * @property {string} text
 * @property {import("./files.js").Picked[]} files
 * @property {boolean} [sensitive]
 * @property {string} [replyTo]
 * @property {string} [target] the message that it edits
 * @property {number} [refused] the outbox entry that it corrects
 */

/** @typedef {Pick<Draft, "roomId" | "slot">} Place */
/** @typedef {Pick<Draft, "text" | "files" | "sensitive" | "replyTo">} Content */

/** @param {Place} place */
export const draftKey = ({ roomId, slot }) => [roomId, slot];

/** @type {(a: Place, b: Place) => boolean} */
const same = (a, b) => a.roomId === b.roomId && a.slot === b.slot;

export class Drafts {
  /** @type {Draft[]} */
  all = [];
  /** @type {unknown} why the last change is in this tab's memory alone */
  trouble = undefined;

  #changes = 0;
  #storage;
  #files;

  /**
   * @param {import("./storage.js").Storage} storage
   * @param {import("./files.js").Files} files
   */
  constructor(storage, files) {
    this.#storage = storage;
    this.#files = files;
    observable(this);
    storage.changedElsewhere.on((store) => store === "drafts" && this.reload().catch(() => {}));
  }

  async reload() {
    for (;;) {
      // A read that began before a keystroke would undo it.
      const changes = this.#changes;
      const stored = await this.#storage.all("drafts");
      if (changes === this.#changes) return void (this.all = stored);
    }
  }

  /** Those that it would be a loss to delete. */
  get unsent() {
    return this.all.filter((draft) => draft.text.trim() || draft.files.length > 0);
  }

  /**
   * @param {string} roomId
   * @param {string} [slot]
   * @returns {Draft}
   */
  get(roomId, slot = "") {
    const place = { roomId, slot };
    return this.all.find((draft) => same(draft, place)) ?? { ...place, opened: 0, text: "", files: [] };
  }

  /** @param {string} roomId */
  current(roomId) {
    const others = this.all.filter((draft) => draft.roomId === roomId);
    return others.reduce((last, draft) => (draft.opened > last.opened ? draft : last), this.get(roomId));
  }

  /**
   * Changes a draft, and makes it the room's current one.
   * @param {Place} place
   * @param {Partial<Draft>} change
   */
  open(place, change) {
    const current = this.current(place.roomId);
    return this.change(place, { ...change, opened: current.opened + (same(current, place) ? 0 : 1) });
  }

  /**
   * Resolves once it is stored, or `trouble` says why not.
   * @param {Place} place
   * @param {Partial<Draft>} change
   */
  async change(place, change) {
    const was = this.get(place.roomId, place.slot);
    const draft = { ...was, ...change };
    const blank = !(draft.opened || draft.text || draft.files.length || draft.replyTo || draft.sensitive);
    const dropped = was.files.filter(({ id }) => !draft.files.some((file) => file.id === id));
    this.#put(place, blank ? undefined : draft);
    this.trouble = await this.#storage.set("drafts", draftKey(place), blank ? undefined : draft).catch((why) => why);
    if (dropped.length > 0) await this.#files.release(dropped);
  }

  /** @param {Place} place */
  discard(place) {
    return this.change(place, { opened: 0, text: "", files: [], replyTo: undefined, sensitive: false });
  }

  /**
   * Puts something that was not sent in front of whatever has been written since.
   * @param {Place & Partial<Draft>} place
   * @param {Content} earlier
   */
  giveBack({ roomId, slot, target, refused }, earlier) {
    const later = this.get(roomId, slot);
    return this.open(later, {
      target,
      refused,
      text: [earlier.text, later.text].filter(Boolean).join("\n"),
      files: [...earlier.files, ...later.files],
      sensitive: earlier.sensitive || later.sensitive,
      replyTo: later.replyTo ?? earlier.replyTo,
    });
  }

  /**
   * Takes a draft off the screen at once, so that what is typed next is not mixed in. It returns
   * unless `queue` succeeds, which must delete it from storage in the transaction that queues it.
   * @param {Draft} draft
   * @param {() => Promise<boolean>} queue
   */
  async send(draft, queue) {
    this.#put(draft, undefined);
    let queued = false;
    try {
      return (queued = await queue());
    } finally {
      if (!queued) void this.giveBack(draft, draft);
    }
  }

  /**
   * @param {Place} place
   * @param {Draft | undefined} draft
   */
  #put(place, draft) {
    this.#changes++;
    this.all = [...this.all.filter((other) => !same(other, place)), ...(draft ? [draft] : [])];
  }
}
