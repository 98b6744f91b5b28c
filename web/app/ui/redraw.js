// Redrawing that touches only what changed, so that focus, selection and loaded images stay.

import { fill } from "./dom.js";

/**
 * Gives a function that fills `element` from a model, whenever that differs from the last one. A
 * focused control passes the focus to its successor with the same `data-key`.
 * @template T
 * @param {HTMLElement} element
 * @param {(model: T) => import("./dom.js").Children} draw
 * @returns {(model: T) => void}
 */
export function slot(element, draw) {
  /** @type {string | undefined} */
  let drawn = "";
  return (model) => {
    const signature = JSON.stringify(model);
    if (signature === drawn) return;
    drawn = signature;
    const focused = element.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
    fill(element, draw(model));
    if (!focused) return;
    /** @type {HTMLElement | null} */
    const successor = element.querySelector(`[data-key="${CSS.escape(focused)}"]`);
    successor?.focus({ preventScroll: true });
  };
}

/**
 * Gives a function that keeps one child of `parent` for each model, in order.
 * @template {{key: string}} T
 * @param {HTMLElement} parent
 * @param {(model: T) => {element: HTMLElement, update?: (model: T) => void}} create
 * @returns {(models: T[]) => void}
 */
export function keyedList(parent, create) {
  /** @type {Map<string, ReturnType<typeof create>>} */
  let views = new Map();
  return (models) => {
    const focused = document.activeElement;
    const before = views;
    views = new Map();
    for (const model of models) {
      const view = before.get(model.key) ?? create(model);
      view.update?.(model);
      views.set(model.key, view);
    }
    for (const [key, { element }] of before) if (!views.has(key)) element.remove();
    let next = parent.firstElementChild;
    for (const { element } of views.values()) {
      if (element === next) next = next.nextElementSibling;
      else parent.insertBefore(element, next);
    }
    const moved = focused instanceof HTMLElement && focused !== document.activeElement && parent.contains(focused);
    if (moved) focused.focus({ preventScroll: true });
  };
}
