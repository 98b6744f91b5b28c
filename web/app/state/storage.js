// One account's data in IndexedDB. Each account has a database of its own, so that nothing in it
// can be read or sent as another.

import { scope } from "./account.js";

/** @typedef {import("./outbox.js").Entry} Entry */

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function result(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** @param {string} actorId */
export async function openStorage(actorId) {
  const opening = indexedDB.open(`${scope}:${actorId}`, 1);
  opening.onupgradeneeded = () => {
    opening.result.createObjectStore("outbox", { keyPath: "id", autoIncrement: true });
    for (const name of ["photos", "drafts", "cache"]) opening.result.createObjectStore(name);
  };
  return new Storage(await result(opening));
}

export class Storage {
  #db;

  /** @param {IDBDatabase} db */
  constructor(db) {
    this.#db = db;
    this.name = db.name;
    db.onversionchange = () => db.close();
  }

  /**
   * Resolves once what `work` wrote is committed.
   * @template T
   * @param {string[]} stores
   * @param {(...stores: IDBObjectStore[]) => T} work
   * @returns {Promise<Awaited<T>>}
   */
  async #write(stores, work) {
    const durability = stores.includes("outbox") ? "strict" : "relaxed";
    const tx = this.#db.transaction(stores, "readwrite", { durability });
    const committed = new Promise((resolve, reject) => {
      tx.oncomplete = resolve;
      tx.onabort = () => reject(tx.error);
    });
    const [value] = await Promise.all([work(...stores.map((name) => tx.objectStore(name))), committed]);
    return value;
  }

  /** @param {string} store */
  #read(store) {
    return this.#db.transaction(store).objectStore(store);
  }

  /**
   * @param {"photos" | "drafts" | "cache"} store
   * @param {IDBValidKey} key
   */
  async get(store, key) {
    return result(this.#read(store).get(key));
  }

  /**
   * @param {"drafts" | "cache"} store
   * @param {IDBValidKey} key
   * @param {unknown} value undefined deletes
   */
  async set(store, key, value) {
    await this.#write([store], (values) => (value === undefined ? values.delete(key) : values.put(value, key)));
  }

  async hasDrafts() {
    return (await result(this.#read("drafts").count())) > 0;
  }

  /** @returns {Promise<Entry[]>} oldest first */
  async entries() {
    return result(this.#read("outbox").getAll());
  }

  /**
   * Stores a command with its photos, and drops the draft that it came from, all or nothing.
   * @param {Omit<Entry, "id">} entry
   * @param {Blob[]} blobs
   * @param {boolean} usesDraft
   * @param {(entries: Entry[]) => boolean} fits judged inside the transaction, so it holds across tabs
   * @returns {Promise<boolean>} whether it fitted
   */
  addEntry(entry, blobs, usesDraft, fits) {
    return this.#write(["outbox", "photos", "drafts"], async (outbox, photos, drafts) => {
      if (!fits(await result(outbox.getAll()))) return false;
      photos.put(blobs, await result(outbox.add(entry)));
      if (usesDraft) drafts.delete(IDBKeyRange.bound([entry.roomId], [entry.roomId, []]));
      return true;
    });
  }

  /**
   * Changes an entry, unless it has been sent or discarded meanwhile.
   * @param {number} id
   * @param {Partial<Entry>} change
   */
  updateEntry(id, change) {
    return this.#write(["outbox"], async (outbox) => {
      const entry = await result(outbox.get(id));
      if (entry) outbox.put({ ...entry, ...change });
    });
  }

  /** @param {number} id */
  removeEntry(id) {
    return this.#write(["outbox", "photos"], (...stores) => stores.forEach((store) => store.delete(id)));
  }

  /** Forgets what the server sent, and keeps what the person wrote. Nothing can be stored after it. */
  async clearCache() {
    const cleared = this.#write(["cache"], (cache) => cache.clear());
    this.#db.close();
    await cleared;
  }

  async wipe() {
    this.#db.close();
    await result(indexedDB.deleteDatabase(this.name));
  }
}
