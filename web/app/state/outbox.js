// Commands that the server has not yet acknowledged. Storage is the truth, shared by every tab: a
// command is there before it is first sent, and leaves only on its ack or by the person's choice.
// Each room has one command in flight, which keeps its order and never holds up another room.

import { ApiError } from "../net/http.js";
import { backoff } from "../net/socket.js";
import { abandon, checkLimits, copy, putPoster, upload } from "../net/upload.js";
import { kindOf } from "../photos/kinds.js";
import { Channel } from "./channel.js";
import { draftKey } from "./drafts.js";
import { newFileId } from "./files.js";
import { newKey } from "./key.js";
import { ObservableMap, observable } from "./observe.js";
import { result } from "./storage.js";

/** @typedef {import("../net/types.js").Upload} Upload */
/** @typedef {import("./files.js").Picked} Picked */

/**
 * @typedef {object} Command
 * @property {"send" | "edit" | "delete" | "react"} type
 * @property {string} [text]
 * @property {string} [replyTo]
 * @property {boolean} [sensitive]
 * @property {boolean} [forwarded]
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
 * @property {Picked[]} files
 * @property {Upload[]} uploads of the first so many files
 * @property {string} [resume] the address of the next file's unfinished upload
 * @property {boolean} [renewed] its uploads expired once, and were made again
 * @property {boolean} [offered] the command has left this browser, so the server may have it
 * @property {{code: string, message: string, reason?: string, limit?: number, file?: number}} [refusal]
 * @property {number} [seq] from the ack
 */

/**
 * @typedef {object} Parts
 * @property {import("./storage.js").Storage} storage
 * @property {import("./files.js").Files} files
 * @property {import("../net/socket.js").Connection} connection
 * @property {() => string} deviceId
 * @property {LockManager} [locks] absent over plain HTTP, where two tabs may both send; the key makes that harmless
 */

export const MOST_WAITING = 20;
const KEPT_NOTES = 200;

/** The refusal of a command that an earlier device may have sent: its key means nothing on this one. */
export const OTHER_DEVICE = "other_device";

/** @type {(entries: Entry[], roomId: string) => Entry[]} */
const waitingIn = (entries, roomId) => entries.filter((entry) => entry.roomId === roomId && !entry.refusal);

export class Outbox {
  /** @type {Entry[]} */
  entries = [];
  /** @type {[string, string[]][]} what the server took out of this browser's latest uploads, by reference */
  removed = [];
  /** @type {ObservableMap<number, {sent?: number, trouble?: unknown}>} how this tab is getting on, by entry */
  progress = new ObservableMap();
  /** @type {Channel<Upload>} */
  uploaded = new Channel();

  /** Acknowledged, and kept on screen until their events arrive. */
  #accepted = observable({ entries: /** @type {Entry[]} */ ([]) });
  /** @type {Set<string>} */
  #draining = new Set();
  /** @type {Map<number, AbortController>} */
  #attempts = new Map();
  #parts;

  /** @param {Parts} parts */
  constructor(parts) {
    this.#parts = parts;
    observable(this);
    parts.storage.changedElsewhere.on((store) => store === "outbox" && this.reload().catch(() => {}));
    parts.connection.changed.on(() => {
      if (parts.connection.state !== "online") return;
      for (const [id, attempt] of this.#attempts) if (this.progress.get(id)?.trouble) attempt.abort();
      this.#wake();
    });
  }

  /** Reads the queue, and sends what is waiting. */
  async reload() {
    [this.entries, this.removed = []] = await this.#parts.storage.read(["outbox", "cache"], (outbox, cache) =>
      Promise.all([result(outbox.getAll()), result(cache.get("removed"))]),
    );
    for (const [id, attempt] of this.#attempts) {
      if (!this.entries.some((entry) => entry.id === id)) attempt.abort();
    }
    this.#wake();
  }

  /**
   * A room's commands whose events its log does not hold yet.
   * @param {import("./log.js").RoomLog} log
   */
  pending(log) {
    const all = new Map([...this.entries, ...this.#accepted.entries].map((entry) => [entry.key, entry]));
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
    const accepted = this.#accepted;
    accepted.entries = accepted.entries.filter((entry) => entry.roomId !== roomId || Number(entry.seq) > through);
  }

  /** @param {string} roomId */
  isFull(roomId) {
    return waitingIn(this.entries, roomId).length >= MOST_WAITING;
  }

  /**
   * Queues a command.
   * @param {string} roomId
   * @param {Command} command
   * @param {object} [from]
   * @param {import("./drafts.js").Draft} [from.draft] gives its files, and is deleted in the same transaction
   * @param {import("../net/types.js").Attachment[]} [from.copies] attachments to forward
   * @returns {Promise<boolean>} false if the room's queue is full
   */
  async add(roomId, command, { draft, copies = [] } = {}) {
    const { storage, deviceId } = this.#parts;
    const files = draft?.files ?? copies.map(forwarded);
    const time = new Date().toISOString();
    const entry = { key: newKey(), roomId, deviceId: deviceId(), time, command, files, uploads: [] };
    /** @type {(outbox: IDBObjectStore, drafts: IDBObjectStore) => Promise<boolean>} */
    const queue = async (outbox, drafts) => {
      // Judged inside the transaction, so that it holds across tabs.
      if (waitingIn(await result(outbox.getAll()), roomId).length >= MOST_WAITING) return false;
      outbox.add(entry);
      if (draft) drafts.delete(draftKey(draft));
      return true;
    };
    const fitted = await storage.write(["outbox", "drafts"], queue, "strict");
    // It is queued whatever fails from here on, so its draft must not come back.
    const finish = fitted && draft?.refused ? this.discard({ id: draft.refused }) : this.reload();
    await finish.catch(() => {});
    return fitted;
  }

  /**
   * @param {Entry} entry
   * @param {boolean} [unchanged] sends the refused file as it is, and not as a picture or clip
   */
  retry(entry, unchanged) {
    const change = { refusal: undefined, renewed: false, deviceId: this.#parts.deviceId() };
    if (!unchanged) return this.#update(entry, change);
    abandon([], entry.resume);
    /** @type {Picked[]} */
    const files = entry.files.map((file, index) => (index === entry.refusal?.file ? { ...file, kind: "file" } : file));
    return this.#update(entry, { ...change, files, resume: undefined });
  }

  /**
   * Takes an entry out of the queue, unless it is too late: the server may have it.
   * @param {{id: number}} entry
   * @param {(entry: Entry) => Promise<unknown>} [keep] moves its words and files elsewhere
   * @returns {Promise<boolean>}
   */
  async discard({ id }, keep) {
    const entry = await this.#parts.storage.write(["outbox"], async (outbox) => {
      /** @type {Entry | undefined} */
      const stored = await result(outbox.get(id));
      if (!stored || (stored.offered && !stored.refusal)) return undefined;
      outbox.delete(id);
      return stored;
    });
    if (entry) {
      await keep?.(entry);
      abandon(entry.uploads, entry.resume);
      if (!keep) void this.#parts.files.release(entry.files);
    }
    await this.reload();
    return Boolean(entry);
  }

  /**
   * Changes an entry, unless it has been sent or discarded meanwhile.
   * @param {Entry} entry
   * @param {Partial<Entry>} change
   * @returns {Promise<boolean>} whether it was still there
   */
  async #update({ id }, change) {
    const found = await this.#parts.storage.write(["outbox"], async (outbox) => {
      const stored = await result(outbox.get(id));
      return Boolean(stored && outbox.put({ ...stored, ...change }));
    });
    await this.reload();
    return found;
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
        this.progress.set(entry.id, { sent: this.progress.get(entry.id)?.sent, trouble });
        await pause(backoff(failures++), attempt.signal);
      }
      this.#attempts.delete(entry.id);
      if (!this.entries.some(({ id }) => id === entry.id)) this.progress.delete(entry.id);
    }
  }

  /**
   * Takes an entry as far as it can go now, and throws if it should be tried again after a pause.
   * @param {Entry} entry
   * @param {AbortSignal} signal
   */
  async #deliver(entry, signal) {
    const { connection, storage, deviceId } = this.#parts;
    const { id, roomId, key, command, files } = entry;
    if (entry.deviceId !== deviceId()) return this.#update(entry, { refusal: { code: OTHER_DEVICE, message: "" } });
    this.progress.set(id, { sent: this.progress.get(id)?.sent });
    const uploads = [...entry.uploads];
    try {
      if (!entry.offered) await this.#upload(entry, uploads, signal);
      // The socket may have closed during the upload, and then the message can still be cancelled.
      if (connection.state !== "online") return;
      if (!entry.offered && !(await this.#update(entry, { offered: true }))) return;
      const attachments = uploads.length > 0 ? uploads.map((one) => one.ref) : undefined;
      const { seq } = await connection.request({ ...command, roomId, clientMessageId: key, attachments });
      this.#accepted.entries = [...this.#accepted.entries, { ...entry, uploads, seq }];
      await storage.set("outbox", id, undefined);
      await this.reload();
      if (files.length > 0) void this.#parts.files.release(files);
    } catch (error) {
      if (!(error instanceof ApiError) || error.retryable || error.code === "unauthenticated") throw error;
      const { code, message, reason, limit } = error;
      const refusal = { code, message, reason, limit, file: uploads.length };
      if (code !== "attachment_unavailable") return this.#update(entry, { refusal, offered: false });
      abandon(uploads);
      const again = { uploads: [], renewed: true, offered: false };
      await this.#update(entry, { ...again, refusal: entry.renewed ? refusal : undefined });
    }
  }

  /**
   * Adds to `uploads` those that the entry still lacks, and stores each step.
   * @param {Entry} entry
   * @param {Upload[]} uploads
   * @param {AbortSignal} signal
   */
  async #upload(entry, uploads, signal) {
    const { files, storage } = this.#parts;
    let { resume } = entry;
    const fits = uploads.length < entry.files.length ? await checkLimits() : undefined;
    for (const file of entry.files.slice(uploads.length)) {
      // The room for an unfinished upload is set aside already.
      const tooLarge = !resume && fits?.(file);
      if (tooLarge) throw tooLarge;
      const before = bytesOf(entry.files.slice(0, uploads.length));
      const done = file.copyOf
        ? await copy(file.copyOf)
        : await upload(await files.read(file), {
            asFile: file.kind === "file" ? file.name : undefined,
            resume,
            signal,
            onBegun: (resume) => this.#update(entry, { resume }),
            onProgress: (sent) => this.progress.set(entry.id, { sent: before + sent }),
          });
      resume = undefined;
      uploads.push(done);
      const noted = storage.set("cache", "removed", [...this.removed, [done.ref, done.removed]].slice(-KEPT_NOTES));
      const [, wanted] = await Promise.all([noted, this.#update(entry, { uploads, resume })]);
      if (!wanted) return abandon([done]);
      this.uploaded.emit(done);
    }
    for (const [index, { ref, kind, poster }] of uploads.entries()) {
      if (kind !== "video" || poster || !entry.files[index].hasStill) continue;
      const still = await files.readStill(entry.files[index]).catch(() => undefined);
      if (still) await putPoster(ref, still, signal);
    }
  }
}

/** @param {Picked[]} files */
export const bytesOf = (files) => files.reduce((sum, file) => sum + file.size, 0);

/**
 * @param {import("../net/types.js").Attachment} attachment
 * @returns {Picked}
 */
function forwarded(attachment) {
  const { ref, mediaType, ...measures } = attachment;
  return { ...measures, id: newFileId(), name: "", type: mediaType, size: 0, kind: kindOf(attachment), copyOf: ref };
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
