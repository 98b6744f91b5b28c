// State that knows who read it. A watcher runs again when anything it read changes, so no view
// lists what it depends on, and none can forget something.

import { Channel } from "./channel.js";

/** @typedef {Set<Watcher>} Readers */

/** @type {Watcher | undefined} */
let running;
/** @type {Set<Watcher>} */
const due = new Set();
let updating = false;
let made = 0;

/** More rounds than this in one update means that watchers keep changing what they read. */
const MOST_ROUNDS = 100;

/** Tell of each update, for code that measures the page around it. */
export const beforeUpdate = new Channel();
export const afterUpdate = new Channel();

export class Watcher {
  /** @type {Set<Readers>} */
  #sources = new Set();
  /** @type {Watcher[]} */
  picks = [];
  #work;

  /**
   * @param {() => unknown} work
   * @param {number} [order] the lower runs first, so an outer view can remove an inner one before it runs
   */
  constructor(work, order = ++made) {
    this.#work = work;
    this.order = order;
  }

  run() {
    this.stop();
    within(this, this.#work);
  }

  /** Forgets what was read. `run` starts it again. */
  stop() {
    due.delete(this);
    for (const readers of this.#sources) readers.delete(this);
    this.#sources.clear();
    for (const child of this.picks.splice(0)) child.stop();
  }

  /** @param {Readers} readers */
  join(readers) {
    this.#sources.add(readers.add(this));
  }
}

/**
 * @template T
 * @param {Watcher | undefined} watcher
 * @param {() => T} read
 */
function within(watcher, read) {
  const outer = running;
  running = watcher;
  try {
    return read();
  } finally {
    running = outer;
  }
}

/** @param {Readers} [readers] */
function notify(readers) {
  if (!readers?.size) return;
  if (due.size === 0) queueMicrotask(update);
  for (const watcher of readers) due.add(watcher);
}

/** Runs the watchers that are due. It happens by itself, in a microtask; call it to measure the result at once. */
export function update() {
  if (updating || due.size === 0) return;
  updating = true;
  try {
    untracked(() => beforeUpdate.emit());
    for (let round = 0; due.size > 0; round++) {
      if (round === MOST_ROUNDS) throw new Error("A view changes what it reads.");
      for (const watcher of [...due].sort((a, b) => a.order - b.order)) if (due.has(watcher)) runAlone(watcher);
    }
  } finally {
    due.clear();
    updating = false;
  }
  untracked(() => afterUpdate.emit());
}

/**
 * One view's failure must not leave the others stale.
 * @param {Watcher} watcher
 */
function runAlone(watcher) {
  try {
    watcher.run();
  } catch (error) {
    queueMicrotask(() => {
      throw error;
    });
  }
}

/**
 * Runs `work` now, and whenever what it read changes.
 * @param {() => unknown} work
 * @returns {() => void} stops it
 */
export function watch(work) {
  const watcher = new Watcher(work);
  watcher.run();
  return () => watcher.stop();
}

/**
 * @template T
 * @param {() => T} read
 */
export function untracked(read) {
  return within(undefined, read);
}

/**
 * Makes the running watcher depend on the result of `read`, and not on all that it reads.
 * @template T
 * @param {() => T} read
 * @returns {T}
 */
export function pick(read) {
  const parent = running;
  if (!parent) return read();
  const child = new Watcher(() => same(read(), value) || parent.run(), parent.order);
  parent.picks.push(child);
  const value = within(child, read);
  return value;
}

/**
 * Tracks the public fields that an object has now. Their values must be replaced, never changed in place.
 * @template {object} T
 * @param {T} object
 */
export function observable(object) {
  for (const [name, field] of Object.entries(Object.getOwnPropertyDescriptors(object))) {
    if (!field.writable) continue;
    let { value } = field;
    /** @type {Readers} */
    const readers = new Set();
    Object.defineProperty(object, name, {
      get: () => (running?.join(readers), value),
      set(next) {
        if (untracked(() => same(value, next))) return;
        value = next;
        notify(readers);
      },
    });
  }
  return object;
}

/**
 * A map that is tracked key by key, and as a whole.
 * @template K, V
 */
export class ObservableMap {
  /** @type {Map<K, V>} */
  #values = new Map();
  /** @type {Map<K, Readers>} */
  #ofKey = new Map();
  /** @type {Readers} */
  #ofAll = new Set();

  /** @param {K} key */
  get(key) {
    return this.#at(key).get(key);
  }

  /** @param {K} key */
  has(key) {
    return this.#at(key).has(key);
  }

  /**
   * @param {K} key
   * @param {V} value
   */
  set(key, value) {
    if (this.#values.has(key) && same(this.#values.get(key), value)) return;
    this.#values.set(key, value);
    this.#changed(key);
  }

  /** @param {K} key */
  delete(key) {
    if (this.#values.delete(key)) this.#changed(key);
  }

  clear() {
    this.replace([]);
  }

  /** @param {Iterable<[K, V]>} entries */
  replace(entries) {
    const next = new Map(entries);
    for (const key of this.#values.keys()) if (!next.has(key)) this.delete(key);
    for (const [key, value] of next) this.set(key, value);
  }

  get size() {
    return this.#whole().size;
  }

  keys() {
    return this.#whole().keys();
  }

  values() {
    return this.#whole().values();
  }

  [Symbol.iterator]() {
    return this.#whole().entries();
  }

  /** @param {K} key */
  #at(key) {
    if (running) {
      const readers = this.#ofKey.get(key) ?? new Set();
      this.#ofKey.set(key, readers);
      running.join(readers);
    }
    return this.#values;
  }

  #whole() {
    running?.join(this.#ofAll);
    return this.#values;
  }

  /** @param {K} key */
  #changed(key) {
    notify(this.#ofKey.get(key));
    notify(this.#ofAll);
  }
}

/**
 * Arrays and plain objects are compared by content, and everything else by identity.
 * @param {any} a
 * @param {any} b
 * @returns {boolean}
 */
function same(a, b) {
  if (Object.is(a, b)) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((one, i) => same(one, b[i]));
  if (!isPlain(a) || !isPlain(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => key in b && same(a[key], b[key]));
}

/** @param {unknown} value */
function isPlain(value) {
  return Boolean(value) && Object.getPrototypeOf(value) === Object.prototype;
}
