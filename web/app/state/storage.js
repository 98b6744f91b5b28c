// One account's data in IndexedDB. Each account has a database of its own, so that nothing in it
// can be read or sent as another.

import { isLeaving, rememberedAccount, scope } from "./account.js";
import { Channel } from "./channel.js";

/** @typedef {"outbox" | "drafts" | "files" | "cache"} StoreName */

const VERSION = 2;

/** How a connection fails once the browser has closed it, as iOS does in the background. */
const CONNECTION_LOST = ["InvalidStateError", "UnknownError", "AbortError"];

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
export function result(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

export class Storage {
  /** @type {Channel<StoreName>} another tab has written to the outbox or the drafts */
  changedElsewhere = new Channel();

  /** @type {Promise<IDBDatabase> | undefined} */
  #connection;
  #ended = false;
  #actorId;
  #tabs;

  /** @param {string} actorId */
  constructor(actorId) {
    this.#actorId = actorId;
    this.name = `${scope}:${actorId}`;
    this.#tabs = new BroadcastChannel(this.name);
    this.#tabs.onmessage = ({ data }) => this.changedElsewhere.emit(data);
  }

  /**
   * @template T
   * @param {StoreName[]} stores
   * @param {(...stores: IDBObjectStore[]) => T} work
   */
  read(stores, work) {
    return this.#transact(stores, "readonly", work);
  }

  /**
   * Resolves once what `work` wrote is committed. `work` runs again if the connection is lost.
   * @template T
   * @param {StoreName[]} stores
   * @param {(...stores: IDBObjectStore[]) => T} work
   * @param {IDBTransactionDurability} [durability] "strict" also outlasts a power cut
   */
  async write(stores, work, durability) {
    const value = await this.#transact(stores, "readwrite", work, durability);
    for (const store of stores) if (store === "outbox" || store === "drafts") this.#tabs.postMessage(store);
    return value;
  }

  /**
   * @param {StoreName} store
   * @param {IDBValidKey} key
   */
  get(store, key) {
    return this.read([store], (values) => result(values.get(key)));
  }

  /** @param {StoreName} store */
  all(store) {
    return this.read([store], (values) => result(values.getAll()));
  }

  /**
   * @param {StoreName} store
   * @param {IDBValidKey} key
   * @param {unknown} value undefined deletes
   * @param {IDBTransactionDurability} [durability]
   */
  async set(store, key, value, durability) {
    const work = (/** @type {IDBObjectStore} */ values) =>
      value === undefined ? values.delete(key) : values.put(value, key);
    await this.write([store], work, durability);
  }

  /** Forgets what the server sent, and keeps what the person wrote. Nothing can be stored after it. */
  async clearCache() {
    const cleared = this.write(["cache"], (cache) => cache.clear());
    this.#ended = true;
    await cleared.finally(() => this.#disconnect());
  }

  async wipe() {
    this.#ended = true;
    this.#disconnect();
    await result(indexedDB.deleteDatabase(this.name));
  }

  /**
   * @template T
   * @param {StoreName[]} stores
   * @param {IDBTransactionMode} mode
   * @param {(...stores: IDBObjectStore[]) => T} work
   * @param {IDBTransactionDurability} [durability]
   * @returns {Promise<Awaited<T>>}
   */
  async #transact(stores, mode, work, durability = "relaxed") {
    if (this.#ended) throw new DOMException("The database is closed.", "InvalidStateError");
    for (let attempt = 1; ; attempt++) {
      const connection = (this.#connection ??= this.#connect());
      try {
        const tx = (await connection).transaction(stores, mode, { durability });
        const committed = new Promise((resolve, reject) => {
          tx.oncomplete = resolve;
          tx.onabort = () => reject(tx.error ?? new DOMException("The transaction was aborted.", "AbortError"));
        });
        const working = (async () => work(...stores.map((name) => tx.objectStore(name))))();
        return (await Promise.all([working, committed]))[0];
      } catch (error) {
        if (!(error instanceof DOMException && CONNECTION_LOST.includes(error.name))) throw error;
        // Another tab may have signed out and deleted the database, which must not be made again.
        if (attempt > 1 || rememberedAccount()?.actorId !== this.#actorId || (isLeaving() && !this.#ended)) throw error;
        if (this.#connection === connection) this.#disconnect();
      }
    }
  }

  async #connect() {
    const opening = indexedDB.open(this.name, VERSION);
    opening.onupgradeneeded = ({ oldVersion }) => {
      const tx = /** @type {IDBTransaction} */ (opening.transaction);
      tx.db.createObjectStore("files");
      if (oldVersion === 1) return void upgrade(tx).catch(() => tx.abort());
      tx.db.createObjectStore("outbox", { keyPath: "id", autoIncrement: true });
      for (const name of ["drafts", "cache"]) tx.db.createObjectStore(name);
    };
    const db = await result(opening);
    db.onversionchange = () => {
      this.#ended = true;
      db.close();
    };
    return db;
  }

  #disconnect() {
    this.#connection?.then((db) => db.close()).catch(() => {});
    this.#connection = undefined;
  }
}

/**
 * Version 1 knew only photos. It kept an entry's in a store of their own, and a draft in two records.
 * @param {IDBTransaction} tx
 */
async function upgrade(tx) {
  const [outbox, photos, drafts, files] = ["outbox", "photos", "drafts", "files"].map((name) => tx.objectStore(name));
  let count = 0;
  /** @param {{blob: Blob}} photo */
  const keep = ({ blob, ...facts }) => {
    const id = `0 ${count++}`;
    files.put(blob, id);
    return { ...facts, id, kind: "image", size: blob.size, type: blob.type };
  };

  for (const { photos: facts, ...entry } of await result(outbox.getAll())) {
    /** @type {Blob[]} */
    const blobs = (await result(photos.get(entry.id))) ?? [];
    const offered = !entry.refusal && entry.uploads.length === blobs.length;
    const refusal = entry.refusal && { ...entry.refusal, file: entry.uploads.length };
    outbox.put({ ...entry, offered, refusal, files: blobs.map((blob, index) => keep({ ...facts[index], blob })) });
  }
  const keys = /** @type {string[][]} */ (await result(drafts.getAllKeys()));
  for (const roomId of new Set(keys.map(([roomId]) => roomId))) {
    const words = await result(drafts.get([roomId, "words"]));
    const picked = (await result(drafts.get([roomId, "photos"]))) ?? [];
    drafts.delete(IDBKeyRange.bound([roomId], [roomId, []]));
    drafts.put({ roomId, slot: "", opened: 0, text: "", ...words, files: picked.map(keep) }, [roomId, ""]);
  }
  tx.db.deleteObjectStore("photos");
}
