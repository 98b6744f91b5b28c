/**
 * Tells its listeners of a value.
 * @template [T=void]
 */
export class Channel {
  /** @type {Set<(value: T) => void>} */
  #listeners = new Set();

  /**
   * @param {(value: T) => void} listener
   * @returns {() => void} stops listening
   */
  on(listener) {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** @param {T} value */
  emit(value) {
    for (const listener of this.#listeners) listener(value);
  }
}

/**
 * Folds the calls made within `delay` milliseconds of the first into one.
 * @param {() => void} run
 * @param {number} [delay]
 */
export function batched(run, delay = 0) {
  let due = false;
  return () => {
    if (due) return;
    due = true;
    setTimeout(() => {
      due = false;
      run();
    }, delay);
  };
}
