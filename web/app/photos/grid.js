// The gallery's tiles, month by month. Every position is worked out from the counts, and only the
// rows near the screen are in the page.

import { observable, untracked } from "../state/observe.js";
import { h } from "../ui/dom.js";
import { follow, liveList } from "../ui/live.js";

/** @typedef {import("./catalog.js").Cell} Cell */
/** @typedef {{name: string, start: number, count: number, top: number, height: number}} Month */
/** @typedef {{cell: Cell, index: number, x: number, y: number, side: number}} Spot */

const HEADING = 48;
const GAP = 3;
const WANTED_SIDE = 150;
const MARGIN = 400;

/**
 * @param {Cell[]} cells
 * @param {number} width
 */
function layOut(cells, width) {
  const columns = Math.max(3, Math.round(width / WANTED_SIDE));
  const step = (width + GAP) / columns;
  /** @type {Month[]} */
  const months = [];
  cells.forEach(({ date = "" }, start) => {
    const last = months.at(-1);
    if (last && date.startsWith(last.name)) last.count++;
    else months.push({ name: date.slice(0, -3), start, count: 1, top: 0, height: 0 });
  });
  let height = 0;
  for (const month of months) {
    month.top = height;
    height += month.height = HEADING + Math.ceil(month.count / columns) * step;
  }
  return { cells, width, columns, step, months, height };
}

export class Grid {
  #sheet = h("div", { class: "gallery-sheet" });
  element = h("div", { class: "gallery-scroller", tabindex: -1 }, this.#sheet);

  /** `current` is the one tile at which Tab stops. */
  #view = observable({ top: 0, width: 0, height: 0, current: 0 });
  #layout = layOut([], 0);
  /** @type {{ref: string, offset: number} | undefined} a tile that keeps its place on screen when others come and go */
  #anchor;
  /** Whether the current tile is to have the focus as soon as it exists. */
  #seeking = false;
  #resizes = new ResizeObserver(() => this.#measure());

  /**
   * @param {import("./catalog.js").Catalog} catalog
   * @param {(month: string) => HTMLElement} heading
   * @param {(cell: () => Cell) => HTMLElement} tile for a cell that has been fetched
   */
  constructor(catalog, heading, tile) {
    this.#resizes.observe(this.element);
    this.element.addEventListener("scroll", () => this.#measure());
    this.element.addEventListener("keydown", (event) => this.#onKey(event));

    /** @param {() => Spot} spot */
    const place = (spot) => {
      const element = spot().cell.attachment ? tile(() => spot().cell) : h("div", { class: "tile" });
      element.addEventListener("focus", () => (this.#view.current = spot().index));
      return follow(element, () => {
        const { cell, index, x, y, side } = spot();
        Object.assign(element.style, { left: `${x}px`, top: `${y}px`, width: `${side}px` });
        element.dataset.index = String(index);
        if (cell.attachment) element.tabIndex = index === this.#view.current ? 0 : -1;
      });
    };
    /** @param {() => Month & {spots: Spot[]}} month */
    const section = (month) => {
      const keyOf = (/** @type {Spot} */ { cell, index }) => cell.attachment?.ref ?? index;
      const tiles = liveList(h("div"), () => month().spots, place, keyOf);
      const element = h("div", { class: "gallery-month" }, heading(month().name), tiles);
      return follow(element, () =>
        Object.assign(element.style, { top: `${month().top}px`, height: `${month().height}px` }),
      );
    };
    liveList(
      this.#sheet,
      () => this.#near(catalog),
      section,
      (month) => month.name,
    );
  }

  close() {
    this.#resizes.disconnect();
  }

  /**
   * Puts a cell's row at the top.
   * @param {number} index
   */
  jumpTo(index) {
    this.#view.current = index;
    this.#scrollTo(this.#topOf(index) - HEADING);
  }

  /**
   * Gives a cell the focus, scrolling no more than it must.
   * @param {number} index
   */
  focus(index) {
    const { top, height } = this.#view;
    const y = this.#topOf(index);
    this.#view.current = index;
    this.#seeking = true;
    this.#scrollTo(Math.min(Math.max(top, y + this.#layout.step - height), y - HEADING));
    requestAnimationFrame(() => this.#settleFocus());
  }

  /** @param {number} top */
  #scrollTo(top) {
    this.#anchor = undefined;
    this.element.scrollTop = top;
    this.#measure();
  }

  #measure() {
    const { scrollTop: top, clientHeight: height } = this.element;
    Object.assign(this.#view, { top, height, width: this.#sheet.clientWidth });
  }

  /** @param {number} index */
  #monthOf(index) {
    return this.#layout.months.findLast((month) => month.start <= index);
  }

  /** @param {number} index */
  #topOf(index) {
    const { columns, step } = this.#layout;
    const { top = 0, start = 0 } = this.#monthOf(index) ?? {};
    return top + HEADING + Math.floor((index - start) / columns) * step;
  }

  /**
   * The first cell of the row at a height, or of the one below it.
   * @param {number} y
   */
  #indexAt(y) {
    const { months, columns, step } = this.#layout;
    const month = months.findLast((one) => one.top <= y);
    const row = month ? Math.max(0, Math.floor((y - month.top - HEADING) / step)) : 0;
    return month ? month.start + Math.min(month.count, row * columns) : 0;
  }

  /**
   * The months near the screen, each with its cells that are.
   * @param {import("./catalog.js").Catalog} catalog
   */
  #near(catalog) {
    const { cells } = catalog;
    const view = this.#view;
    if (cells !== this.#layout.cells || view.width !== this.#layout.width) this.#rearrange(cells);
    const { months, columns, step } = this.#layout;
    const { top, height } = view;
    if (!view.width) return [];
    const [start, end] = [this.#indexAt(top - MARGIN), this.#indexAt(top + height + MARGIN) + columns];
    catalog.need(start, end);

    const first = this.#indexAt(top + HEADING);
    const ref = top > 0 && cells[first]?.attachment?.ref;
    this.#anchor = ref ? { ref, offset: this.#topOf(first) - top } : undefined;
    const current = untracked(() => view.current);
    if (!this.#seeking && (current < start || current >= Math.min(end, cells.length))) view.current = first;
    if (this.element.contains(document.activeElement)) requestAnimationFrame(() => this.#settleFocus());

    return months
      .filter((month) => month.start < end && month.start + month.count > start)
      .map((month) => {
        const from = Math.max(start, month.start);
        const spots = cells.slice(from, Math.min(end, month.start + month.count)).map((cell, n) => {
          const within = from + n - month.start;
          const [x, y] = [(within % columns) * step, HEADING + Math.floor(within / columns) * step];
          return { cell, index: from + n, x, y, side: step - GAP };
        });
        return { ...month, spots };
      });
  }

  /** @param {Cell[]} cells */
  #rearrange(cells) {
    const anchor = this.#anchor;
    this.#layout = layOut(cells, this.#view.width);
    this.#sheet.style.height = `${this.#layout.height}px`;
    const index = anchor ? cells.findIndex((cell) => cell.attachment?.ref === anchor.ref) : -1;
    const shift = anchor && index >= 0 ? this.#topOf(index) - anchor.offset - this.#view.top : 0;
    // Setting the position ends a fling on iOS, so it is left alone unless something moved.
    if (Math.abs(shift) >= 1) this.#scrollTo(this.#view.top + shift);
  }

  /** A tile that has the focus may leave the page, and one that should have it may not have come yet. */
  #settleFocus() {
    const wanted = this.#seeking && this.#sheet.querySelector(`button[data-index="${this.#view.current}"]`);
    if (wanted) this.#seeking = false;
    if (wanted instanceof HTMLElement) wanted.focus({ preventScroll: true });
    else if (document.activeElement === document.body) this.element.focus({ preventScroll: true });
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const { cells, columns, step } = this.#layout;
    const { current, height } = this.#view;
    const [y, column] = [this.#topOf(current), (current - (this.#monthOf(current)?.start ?? 0)) % columns];
    /** The cell in this column at another height, or the last of a short row. */
    const at = (/** @type {number} */ other) => {
      const first = this.#indexAt(other);
      const { start = 0, count = 0 } = this.#monthOf(first) ?? {};
      return Math.min(first + column, start + count - 1);
    };
    const to = {
      ArrowLeft: current - 1,
      ArrowRight: current + 1,
      ArrowUp: at(y - HEADING - 1),
      ArrowDown: at(y + step + 1),
      PageUp: at(y - height),
      PageDown: at(y + height),
      Home: 0,
      End: cells.length - 1,
    }[event.key];
    if (to === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (cells[to]) this.focus(to);
  }
}
