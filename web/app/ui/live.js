// Elements that follow the state they read. Each sleeps while it is out of the document and
// catches up when it returns, so nothing has to dispose of one.

import { Watcher, observable, untracked } from "../state/observe.js";

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Child | Child[]} Children */

/** @type {WeakMap<Node, {watcher: Watcher, asleep: boolean}[]>} */
const followers = new WeakMap();

new MutationObserver((changes) => {
  for (const { addedNodes, removedNodes } of changes) {
    for (const node of [...addedNodes, ...removedNodes]) {
      if (node instanceof Element) [node, ...node.querySelectorAll("*")].forEach(settle);
    }
  }
}).observe(document, { childList: true, subtree: true });

/** @param {Element} element */
function settle(element) {
  for (const follower of followers.get(element) ?? []) {
    if (follower.asleep === element.isConnected) follower.watcher.run();
  }
}

/**
 * Runs `work` now, and whenever what it read changes, for as long as `element` is in the document.
 * @template {Element} E
 * @param {E} element
 * @param {() => unknown} work
 */
export function follow(element, work) {
  let started = false;
  const watcher = new Watcher(() => {
    follower.asleep = started && !element.isConnected;
    started = true;
    if (!follower.asleep) work();
  });
  const follower = { watcher, asleep: false };
  followers.set(element, [...(followers.get(element) ?? []), follower]);
  watcher.run();
  return element;
}

/**
 * Replaces an element's children, leaving out those that are absent.
 * @param {Element} element
 * @param {...Children} children
 */
export function fill(element, ...children) {
  element.replaceChildren(.../** @type {(Node | string)[]} */ (children.flat().filter(Boolean)));
}

/**
 * Keeps an element filled with what `draw` gives. A focused control that is replaced passes the
 * focus to its successor with the same `data-key`.
 * @template {Element} E
 * @param {E} element
 * @param {() => Children} draw
 */
export function live(element, draw) {
  return follow(element, () => {
    const focused = document.activeElement;
    const inside = element.contains(focused);
    const children = [draw()].flat().filter(Boolean);
    const held = element.childNodes;
    // Writing the same words again would end a selection, and make a screen reader repeat them.
    /** @type {(child: Child, index: number) => boolean} */
    const isHeld = (child, i) => child === held[i] || (held[i] instanceof Text && child === held[i].nodeValue);
    if (children.length === held.length && children.every(isHeld)) return;
    fill(element, children);
    if (!inside || focused === document.activeElement) return;
    const key = focused?.getAttribute("data-key");
    const successor = key ? element.querySelector(`[data-key="${CSS.escape(key)}"]`) : focused;
    if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
  });
}

/**
 * Keeps one child of `parent` for each item, in order. A child is made once for its key, and is
 * given a way to read its item as that changes.
 * @template T
 * @template {Element} E
 * @param {E} parent
 * @param {() => T[]} items
 * @param {(item: () => T) => Element} create
 * @param {(item: T) => unknown} keyOf
 */
export function liveList(parent, items, create, keyOf) {
  /** @type {Map<unknown, {holder: {item: T}, element: Element}>} */
  let views = new Map();

  /** @param {T} item */
  function make(item) {
    const holder = observable({ item });
    return { holder, element: untracked(() => create(() => holder.item)) };
  }

  return follow(parent, () => {
    const focused = document.activeElement;
    const before = views;
    const all = items();
    views = new Map();
    for (const item of all) {
      const key = keyOf(item);
      const view = views.get(key) ?? before.get(key) ?? make(item);
      view.holder.item = item;
      views.set(key, view);
    }
    for (const [key, { element }] of before) if (!views.has(key)) element.remove();
    let next = parent.firstElementChild;
    for (const { element } of views.values()) {
      if (element === next) next = next.nextElementSibling;
      else parent.insertBefore(element, next);
    }
    const moved = focused instanceof HTMLElement && focused !== document.activeElement && parent.contains(focused);
    if (moved) focused.focus({ preventScroll: true });
  });
}
