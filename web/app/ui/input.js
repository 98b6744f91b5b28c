// What the keyboard and the pointer mean.

import { topOverlay } from "./history.js";

/**
 * Whether a key belongs to an input method. Safari ends the composition before it reports the Enter
 * that confirmed it, and only keyCode 229 gives that away.
 * @param {KeyboardEvent} event
 */
export function composing(event) {
  return event.isComposing || event.keyCode === 229;
}

export function isTouch() {
  return matchMedia("(pointer: coarse)").matches;
}

/** Whether someone may be looking at the page itself. In a frame, the focus of the page around it counts. */
export function attentive() {
  return !document.hidden && (top ?? window).document.hasFocus() && !topOverlay();
}

/**
 * Calls a listener whenever `attentive` may have become true.
 * @param {() => void} listener
 * @returns {() => void} stops listening
 */
export function onAttention(listener) {
  const listening = new AbortController();
  const options = { signal: listening.signal, capture: true };
  for (const page of new Set([window, top ?? window])) page.addEventListener("focus", listener, options);
  for (const type of ["visibilitychange", "close"]) document.addEventListener(type, listener, options);
  // A page is not told when the focus goes from outside the browser to a frame beside it.
  const timer = top !== window ? setInterval(listener, 1000) : undefined;
  return () => {
    listening.abort();
    clearInterval(timer);
  };
}

/**
 * Moves the focus among `controls` by the arrow keys, Home and End.
 * @param {KeyboardEvent} event
 * @param {HTMLElement[]} controls
 * @param {number} [from] the present one, if that is not the event's target
 */
export function moveFocus(event, controls, from = controls.findIndex((control) => control === event.target)) {
  const to = { ArrowUp: from - 1, ArrowDown: from + 1, Home: 0, End: controls.length - 1 }[event.key];
  if (to === undefined || event.altKey || event.shiftKey) return;
  event.preventDefault();
  controls[to]?.focus();
}
