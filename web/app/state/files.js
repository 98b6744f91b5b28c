// The bytes of what a person has picked. They are copied into storage once, so that it no longer
// matters what becomes of the original, and drafts and outbox entries name them by ID.

import { ApiError } from "../net/http.js";
import { result } from "./storage.js";

/**
 * An attachment that has not been sent.
 * @typedef {object} Picked
 * @property {string} id
 * @property {string} name
 * @property {string} type
 * @property {number} size
 * @property {import("../photos/kinds.js").Kind} kind a "file" goes unchanged
 * @property {number} width 0 if this browser cannot show it
 * @property {number} height
 * @property {number} [durationMs]
 * @property {boolean} [hasStill] a small upright picture of it is stored too
 * @property {boolean} [uncleanable] a picture or video that would keep its location
 * @property {boolean} [tabOnly] storage refused it, so it lasts as long as the tab that picked it
 * @property {string} [copyOf] the reference of an attachment that is being forwarded; it has no bytes here
 */

/** The code of the ApiError for bytes that are gone. */
export const UNREADABLE = "file_unreadable";

/**
 * Up to this size a file is stored as an ArrayBuffer. In a private window, Safari stores no Blob, and
 * Chromium keeps only a reference to the original.
 */
const MOST_IN_MEMORY = 64 << 20;
const MOST_RECENT = 32 << 20;
const DAY = 86_400_000;

/** An ID begins with its time, which tells a leftover from a file that another tab is still adding. */
export const newFileId = () => `${Date.now()} ${Math.random()}`;

/** @param {string} id */
const stillId = (id) => `${id} still`;

export class Files {
  /** @type {Map<string, Blob | ArrayBuffer>} */
  #tabOnly = new Map();
  /** @type {Map<string, Blob>} the latest that were stored, since reading one back takes longer than uploading it */
  #recent = new Map();
  #storage;

  /** @param {import("./storage.js").Storage} storage */
  constructor(storage) {
    this.#storage = storage;
  }

  /**
   * Rejects if `blob` cannot be read.
   * @param {string} id
   * @param {Blob} blob
   * @param {Blob} [still]
   * @returns {Promise<boolean>} false if only this tab has it
   */
  async keep(id, blob, still) {
    if (still) await this.keep(stillId(id), still);
    const bytes = blob.size > MOST_IN_MEMORY ? blob : await blob.arrayBuffer();
    try {
      await this.#storage.set("files", id, bytes, "strict");
    } catch {
      this.#tabOnly.set(id, bytes);
      return false;
    }
    if (bytes instanceof ArrayBuffer) this.#recent.set(id, new Blob([bytes]));
    let held = 0;
    for (const [id, { size }] of [...this.#recent].reverse()) if ((held += size) > MOST_RECENT) this.#recent.delete(id);
    return true;
  }

  /**
   * Rejects with UNREADABLE if the bytes are gone. A failed upload could not tell that from a lost connection.
   * @param {{id: string, type: string}} file
   */
  async read({ id, type }) {
    const bytes = this.#tabOnly.get(id) ?? this.#recent.get(id) ?? (await this.#storage.get("files", id));
    const blob = new Blob(bytes ? [bytes] : [], { type });
    const lastByte = await blob
      .slice(-1)
      .arrayBuffer()
      .catch(() => undefined);
    if (!bytes || !lastByte) throw new ApiError(UNREADABLE);
    return blob;
  }

  /** @param {Picked} file */
  readStill({ id }) {
    return this.read({ id: stillId(id), type: "image/jpeg" });
  }

  /**
   * Deletes those of `files` that no draft or entry names, and whatever a closed tab left behind.
   * @param {Picked[]} [files]
   */
  async release(files = []) {
    const given = new Set(files.flatMap(({ id }) => [id, stillId(id)]));
    try {
      const holders = await this.#storage.read(["drafts", "outbox"], (...stores) =>
        Promise.all(stores.map((store) => result(store.getAll()))),
      );
      /** @type {Picked[]} */
      const named = holders.flat().flatMap((holder) => holder.files);
      const needed = new Set(named.flatMap(({ id }) => [id, stillId(id)]));
      for (const id of given) if (!needed.has(id)) for (const held of [this.#tabOnly, this.#recent]) held.delete(id);
      await this.#storage.write(["files"], async (store) => {
        for (const id of /** @type {string[]} */ (await result(store.getAllKeys()))) {
          if (!needed.has(id) && (given.has(id) || Number.parseInt(id) < Date.now() - DAY)) store.delete(id);
        }
      });
    } catch {
      // They are leftovers now, which a later call takes.
    }
  }
}
