// Commands that the server has not yet acknowledged. Storage is the truth, shared by every tab: a
// command is there before it is first sent, and leaves only on its ack or by the person's choice.
// Each room has one command in flight, which keeps its order and never holds up another room.

import { ApiError } from "../net/http.js";
import { backoff } from "../net/socket.js";
import { Channel } from "./channel.js";
import { newKey } from "./key.js";

/** @typedef {import("../net/types.js").Upload} Upload */
/** @typedef {{name: string, width: number, height: number}} PhotoFacts the size is 0 if the browser cannot show it */
/** @typedef {PhotoFacts & {blob: Blob}} Photo */

/**
 * @typedef {object} Command
 * @property {"send" | "edit" | "delete" | "react"} type
 * @property {string} [text]
 * @property {string} [replyTo]
 * @property {boolean} [sensitive]
 * @property {string} [target]
 * @property {string} [emoji]
 * @property {boolean} [on]
 */

/**
 * @typedef {object} Entry
 * @property {number} id its place in the queue
 * @property {string} key its clientMessageId
 * @property {string} roomId
 * @property {string} deviceId the device for which the key is remembered
 * @property {string} time
 * @property {Command} command
 * @property {PhotoFacts[]} photos
 * @property {Upload[]} uploads of the first so many photos
 * @property {boolean} [renewed] its uploads expired once, and were made again
 * @property {{code: string, message: string, photo?: string}} [refusal]
 * @property {number} [seq] from the ack
 */

/**
 * @typedef {object} Parts
 * @property {import("./storage.js").Storage} storage
 * @property {import("../net/socket.js").Connection} connection
 * @property {typeof import("../net/upload.js").upload} upload
 * @property {() => string} deviceId
 * @property {LockManager} [locks] absent over plain HTTP, where two tabs may both send; the key makes that harmless
 */

export const MOST_WAITING = 20;

/** The refusal of a command that an earlier device may have sent: its key means nothing on this one. */
export const OTHER_DEVICE = "other_device";

/** @type {(entries: Entry[], roomId: string) => Entry[]} */
const waitingIn = (entries, roomId) => entries.filter((entry) => entry.roomId === roomId && !entry.refusal);

export class Outbox {
  /** @type {Entry[]} */
  entries = [];
  /** @type {Map<number, {fraction?: number, trouble?: unknown}>} how this tab is getting on, by entry */
  progress = new Map();
  changed = new Channel();
  /** @type {Channel<Upload>} */
  uploaded = new Channel();
  /** @type {Channel<Upload>} an upload that no message will claim */
  abandoned = new Channel();
  /** Asks the other tabs to `reload`. */
  stored = new Channel();

  /** @type {Entry[]} acknowledged, and kept on screen until their events arrive */
  #accepted = [];
  /** @type {Set<string>} */
  #draining = new Set();
  /** @type {Map<number, AbortController>} */
  #attempts = new Map();
  #parts;

  /** @param {Parts} parts */
  constructor(parts) {
    this.#parts = parts;
    parts.connection.changed.on(() => {
      if (parts.connection.state !== "online") return;
      for (const [id, attempt] of this.#attempts) if (this.progress.get(id)?.trouble) attempt.abort();
      this.#wake();
    });
  }

  /** Reads the queue, and sends what is waiting. */
  async reload() {
    this.entries = await this.#parts.storage.entries();
    for (const [id, attempt] of this.#attempts) {
      if (!this.entries.some((entry) => entry.id === id)) attempt.abort();
    }
    this.changed.emit();
    this.#wake();
  }

  /**
   * A room's commands whose events its log does not hold yet.
   * @param {import("./log.js").RoomLog} log
   */
  pending(log) {
    const all = new Map([...this.entries, ...this.#accepted].map((entry) => [entry.key, entry]));
    const logged = new Set([...log.messages, ...log.recent].map((event) => event.clientMessageId));
    return [...all.values()]
      .filter(({ roomId, key, seq = Infinity }) => roomId === log.roomId && !logged.has(key) && seq > log.through)
      .sort((a, b) => a.id - b.id);
  }

  /**
   * Lets go of the acknowledged commands that a log has caught up with.
   * @param {string} roomId
   * @param {number} through
   */
  settle(roomId, through) {
    this.#accepted = this.#accepted.filter((entry) => entry.roomId !== roomId || Number(entry.seq) > through);
  }

  /** @param {string} roomId */
  isFull(roomId) {
    return waitingIn(this.entries, roomId).length >= MOST_WAITING;
  }

  /**
   * Queues a command.
   * @param {string} roomId
   * @param {Command} command
   * @param {Photo[]} [photos]
   * @param {Entry} [refused] the refused entry that it corrects; without one, a send uses up the room's draft
   * @returns {Promise<boolean>} false if the room's queue is full
   */
  async add(roomId, command, photos = [], refused) {
    const entry = {
      key: newKey(),
      roomId,
      deviceId: this.#parts.deviceId(),
      time: new Date().toISOString(),
      command,
      photos: photos.map(({ name, width, height }) => ({ name, width, height })),
      uploads: [],
    };
    const fits = (/** @type {Entry[]} */ entries) => waitingIn(entries, roomId).length < MOST_WAITING;
    const blobs = photos.map((photo) => photo.blob);
    const usesDraft = command.type === "send" && !refused;
    const fitted = await this.#store(this.#parts.storage.addEntry(entry, blobs, usesDraft, fits));
    if (fitted && refused) await this.discard(refused);
    return fitted;
  }

  /**
   * @param {Entry} entry
   * @returns {Promise<Photo[]>}
   */
  async photosOf(entry) {
    /** @type {Blob[]} */
    const blobs = (await this.#parts.storage.get("photos", entry.id)) ?? [];
    return blobs.map((blob, index) => ({ ...entry.photos[index], blob }));
  }

  /** @param {Entry} entry */
  retry(entry) {
    return this.#update(entry, { refusal: undefined, renewed: false, deviceId: this.#parts.deviceId() });
  }

  /** @param {{id: number}} entry */
  async discard({ id }) {
    const entry = this.entries.find((one) => one.id === id);
    if (entry) await this.#remove(entry);
    for (const upload of entry?.uploads ?? []) this.abandoned.emit(upload);
  }

  /** @param {Entry} entry */
  #remove(entry) {
    return this.#store(this.#parts.storage.removeEntry(entry.id));
  }

  /**
   * @param {Entry} entry
   * @param {Partial<Entry>} change
   */
  #update(entry, change) {
    return this.#store(this.#parts.storage.updateEntry(entry.id, change));
  }

  /**
   * @template T
   * @param {Promise<T>} write
   */
  async #store(write) {
    const value = await write;
    this.stored.emit();
    await this.reload();
    return value;
  }

  #wake() {
    const { connection, locks, storage } = this.#parts;
    if (connection.state !== "online") return;
    for (const { roomId, refusal } of this.entries) {
      if (refusal || this.#draining.has(roomId)) continue;
      this.#draining.add(roomId);
      const drain = () => this.#drain(roomId);
      // Only storage can fail here, and then the queue is as it was.
      void (locks ? locks.request(`${storage.name}:${roomId}`, drain) : drain())
        .catch(() => pause(backoff(3)))
        .then(() => {
          this.#draining.delete(roomId);
          this.#wake();
        });
    }
  }

  /** @param {string} roomId */
  async #drain(roomId) {
    await this.reload();
    for (let failures = 0; this.#parts.connection.state === "online";) {
      const [entry] = waitingIn(this.entries, roomId);
      if (!entry) return;
      const attempt = new AbortController();
      this.#attempts.set(entry.id, attempt);
      try {
        await this.#deliver(entry, attempt.signal);
        failures = 0;
      } catch (trouble) {
        this.#report(entry, { trouble });
        await pause(backoff(failures++), attempt.signal);
      }
      this.#attempts.delete(entry.id);
      this.progress.delete(entry.id);
    }
  }

  /**
   * Ends with the entry acknowledged or refused, or throws if it should be tried again.
   * @param {Entry} entry
   * @param {AbortSignal} signal
   */
  async #deliver(entry, signal) {
    const { connection, upload, deviceId } = this.#parts;
    const { roomId, key, command, photos } = entry;
    if (entry.deviceId !== deviceId()) return this.#update(entry, { refusal: { code: OTHER_DEVICE, message: "" } });
    const uploads = [...entry.uploads];
    try {
      for (const { blob } of (await this.photosOf(entry)).slice(uploads.length)) {
        const onProgress = (/** @type {number} */ part) =>
          this.#report(entry, { fraction: (uploads.length + part) / photos.length });
        const done = await upload(blob, signal, onProgress);
        uploads.push(done);
        this.uploaded.emit(done);
        await this.#update(entry, { uploads });
      }
      signal.throwIfAborted();
      // Another tab has sent or discarded the entry, and its photos went with it.
      if (uploads.length < photos.length) return await this.#remove(entry);
      const attachments = uploads.length > 0 ? uploads.map((one) => one.ref) : undefined;
      const { seq } = await connection.request({ ...command, roomId, clientMessageId: key, attachments });
      this.#accepted.push({ ...entry, uploads, seq });
      await this.#remove(entry);
    } catch (error) {
      if (!(error instanceof ApiError) || error.retryable || error.code === "unauthenticated") throw error;
      const { code, message } = error;
      const refusal = { code, message, photo: photos[uploads.length]?.name };
      if (code !== "attachment_unavailable") return this.#update(entry, { refusal });
      await this.#update(entry, { uploads: [], renewed: true, refusal: entry.renewed ? refusal : undefined });
    }
  }

  /**
   * @param {Entry} entry
   * @param {{fraction?: number, trouble?: unknown}} progress
   */
  #report(entry, progress) {
    this.progress.set(entry.id, progress);
    this.changed.emit();
  }
}

/**
 * @param {number} delay
 * @param {AbortSignal} [signal] ends the pause early
 */
function pause(delay, signal) {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve(undefined);
    signal?.addEventListener("abort", resolve);
    setTimeout(resolve, delay);
  });
}
