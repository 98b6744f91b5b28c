// Joins one account's storage, socket, store and outbox, and ends them together.

import { ApiError, api, mediaURL, root } from "../net/http.js";
import { Connection } from "../net/socket.js";
import { forgetDevice, isLeaving, rememberAccount, rememberedAccount, setLeaving } from "./account.js";
import { Drafts } from "./drafts.js";
import { Files } from "./files.js";
import { Outbox } from "./outbox.js";
import { Storage } from "./storage.js";
import { Store } from "./store.js";

/** @typedef {import("../net/types.js").Me} Me */

/**
 * Asks who the cookie belongs to, and remembers them. A socket does the asking, since it can be told
 * "nobody" without the failed request that a browser would log as an error.
 * @returns {Promise<Me | null>}
 */
export function findSession() {
  return new Promise((resolve) => {
    const connection = new Connection(async () => rememberAccount(await api.get("/me")));
    connection.changed.on(() => {
      connection.stop();
      resolve(rememberedAccount());
    });
    connection.wake();
  });
}

export class Session {
  /**
   * Opens from local data alone, and connects afterwards.
   * @param {Me} me
   */
  static async open(me) {
    const session = new Session(me);
    await Promise.all([session.store.restore(), session.outbox.reload(), session.drafts.reload()]);
    void session.files.release();
    session.connection.wake();
    return session;
  }

  /** @param {Me} me */
  constructor(me) {
    const storage = (this.storage = new Storage(me.actorId));
    const files = (this.files = new Files(storage));
    const connection = (this.connection = new Connection(() => this.#admit()));
    this.store = new Store(me, connection, storage);
    this.drafts = new Drafts(storage, files);
    this.outbox = new Outbox({ storage, files, connection, deviceId: () => this.me.deviceId, locks: navigator.locks });

    connection.frames.on(({ type, actorId }) => {
      if (type === "person" && actorId === this.me.actorId) this.#admit().catch(() => {});
    });
    this.store.advanced.on(({ roomId, through }) => this.outbox.settle(roomId, through));
    // Fetched now, a thumbnail is ready when it replaces the preview.
    this.outbox.uploaded.on(({ ref, kind }) => kind === "image" && (new Image().src = mediaURL(ref, "thumb")));
    addEventListener("online", () => connection.wake());
    addEventListener("offline", () => connection.wake());
    document.addEventListener("visibilitychange", () => document.hidden || connection.wake());
  }

  get me() {
    return this.store.me;
  }

  /** @param {Me} me */
  setMe(me) {
    rememberAccount(me);
    this.store.me = me;
  }

  /** The cookie may have become another person's since the last socket. */
  async #admit() {
    /** @type {Me} */
    const me = await api.get("/me");
    if (me.actorId === this.me.actorId) return this.setMe(me);
    this.connection.stop();
    await this.storage.clearCache();
    rememberAccount(me);
    location.reload();
  }

  hasUnsent() {
    return this.outbox.entries.length > 0 || this.drafts.unsent.length > 0;
  }

  /** Asks the server to end the session, which only it can do. `close` must follow. */
  async signOut() {
    setLeaving(true);
    try {
      await api.delete("/sessions/current");
    } catch (error) {
      if (this.connection.state === "ended" || (error instanceof ApiError && error.code === "unauthenticated")) return;
      setLeaving(false);
      throw error;
    }
  }

  /**
   * Clears up after a session that has ended. Signing out leaves nothing. Any other end takes the
   * history, and leaves unsent work for the same person to return to.
   */
  async close() {
    this.connection.stop();
    await Promise.allSettled([navigator.clearAppBadge?.(), globalThis.caches?.delete(`hagaki-unread ${root.href}`)]);
    if (!isLeaving()) return this.storage.clearCache();
    forgetDevice(this.me.actorId);
    await globalThis.caches?.delete(`hagaki-share ${root.href}`).catch(() => {});
    await this.storage.wipe();
  }
}
