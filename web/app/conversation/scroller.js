// The one owner of the timeline's scroll position. It anchors by hand, as not every browser does.

/** A row counts as on screen once this many pixels of it are. */
const GLIMPSE = 16;

/** @type {(row: HTMLElement) => number} the steady edge: a row's top loses the sender's name when older rows join it */
const edge = (row) => row.getBoundingClientRect().bottom;

export class Scroller {
  /** Whether the reader is at the room's newest message, and stays there as more come. */
  pinned = true;
  /** Whether the bottom of the content is the end of the room. */
  #complete = true;
  #top = 0;
  /** @type {{row: HTMLElement, was: number}[]} */
  #anchors = [];
  #viewport;
  #content;
  #resizes;

  /**
   * @param {HTMLElement} viewport
   * @param {HTMLElement} content its children with `data-seq` are the anchors
   */
  constructor(viewport, content) {
    this.#viewport = viewport;
    this.#content = content;
    viewport.addEventListener("scroll", () => this.#measure());
    this.#resizes = new ResizeObserver(() => this.pinned && this.toEnd());
    this.#resizes.observe(viewport);
    this.#resizes.observe(content);
  }

  close() {
    this.#resizes.disconnect();
  }

  /** How many pixels lie above what is visible. */
  get above() {
    return this.#viewport.scrollTop;
  }

  get below() {
    const { scrollHeight, scrollTop, clientHeight } = this.#viewport;
    return scrollHeight - scrollTop - clientHeight;
  }

  /** The rows on screen, from the top. */
  visible() {
    const { top, bottom } = this.#viewport.getBoundingClientRect();
    /** @type {NodeListOf<HTMLElement>} */
    const rows = this.#content.querySelectorAll(":scope > [data-seq]");
    return [...rows].filter((row) => {
      const box = row.getBoundingClientRect();
      return box.bottom > top + GLIMPSE && box.top < bottom - GLIMPSE;
    });
  }

  /** Notes what the reader is looking at, before the content changes. */
  hold() {
    this.#measure();
    this.#anchors = this.pinned ? [] : this.visible().map((row) => ({ row, was: edge(row) }));
  }

  /**
   * Puts it back where it was.
   * @param {boolean} complete whether the content now reaches the end of the room
   */
  restore(complete) {
    this.#complete = complete;
    if (this.pinned && complete) return this.toEnd();
    this.pinned = false;
    const anchor = this.#anchors.splice(0).find(({ row }) => row.isConnected);
    const moved = anchor ? edge(anchor.row) - anchor.was : 0;
    if (Math.abs(moved) >= 0.5) this.#scrollTo(this.#viewport.scrollTop + moved);
  }

  toEnd() {
    this.pinned = true;
    this.#scrollTo(this.#viewport.scrollHeight);
  }

  /**
   * @param {Element} row
   * @param {number} place how far down the screen its top goes, from 0 to 1
   */
  reveal(row, place) {
    const viewport = this.#viewport;
    const offset = row.getBoundingClientRect().top - viewport.getBoundingClientRect().top;
    this.pinned = false;
    this.#scrollTo(viewport.scrollTop + offset - viewport.clientHeight * place);
    this.#measure();
  }

  /** @param {number} top */
  #scrollTo(top) {
    this.#viewport.scrollTop = top;
    this.#top = this.#viewport.scrollTop;
  }

  // Only scrolling up lets go of the end: a keyboard that opens moves the end away too.
  #measure() {
    if (this.below < 2) this.pinned = this.#complete;
    else if (this.above < this.#top) this.pinned = false;
    this.#top = this.above;
  }
}
