// The one owner of the browser's history: an entry for each room visited, and one above it for
// each open overlay, so that Back closes the top overlay before it leaves the room.
//
// Going back takes the browser a moment, and cancels whatever else is asked meanwhile. So callers
// change only what is wanted, and `reconcile` brings the history there a step at a time.

import { root } from "../net/http.js";
import { observable } from "../state/observe.js";

/** The address that the app shows. `location` follows it. */
export const place = observable({ href: location.href });

/** @type {HTMLDialogElement[]} from the bottom */
let overlays = [];
/** @type {{href: string, replace: boolean} | undefined} */
let destination;
let travelling = false;
/** @type {(() => void) | undefined} */
let onceStill;

/** @returns {number} how many overlays the present entry stands for */
const depth = () => history.state?.overlays ?? 0;

// A page that was reloaded under an overlay has none.
if (depth() > 0) history.replaceState(null, "");

function reconcile() {
  if (travelling) return;
  overlays = overlays.filter((dialog) => dialog.open);
  const excess = depth() - (destination ? 0 : overlays.length);
  if (excess > 0) {
    travelling = true;
    return history.go(-excess);
  }
  if (destination && destination.href !== location.href) {
    history[destination.replace ? "replaceState" : "pushState"](null, "", destination.href);
  }
  destination = undefined;
  while (depth() < overlays.length) history.pushState({ overlays: depth() + 1 }, "");
  onceStill?.();
  onceStill = undefined;
}

addEventListener("popstate", () => {
  if (!travelling) {
    closeOverlays(location.href === place.href ? depth() : 0);
    place.href = location.href;
  }
  travelling = false;
  reconcile();
});

/** @param {number} [kept] how many stay, from the bottom */
function closeOverlays(kept = 0) {
  for (const dialog of overlays.slice(kept).reverse()) dialog.close();
}

/**
 * Gives an open dialog its entry.
 * @param {HTMLDialogElement} dialog
 */
export function enterOverlay(dialog) {
  overlays.push(dialog);
  dialog.addEventListener("close", reconcile);
  reconcile();
}

export function topOverlay() {
  return overlays.findLast((dialog) => dialog.open);
}

/**
 * Shows another address of the app, and closes what was open over this one.
 * @param {string} address relative to the app's root
 * @param {{replace?: boolean}} [options] `replace` corrects the present address, and closes nothing
 */
export function go(address, { replace = false } = {}) {
  if (!replace) closeOverlays();
  place.href = new URL(address, root).href;
  destination = { href: place.href, replace: replace && (destination?.replace ?? true) };
  reconcile();
}

/**
 * Loads the page afresh, leaving no overlay's entry behind.
 * @param {string} [address] relative to the app's root; the present one if left out
 */
export async function leave(address = place.href) {
  closeOverlays();
  await new Promise((resolve) => {
    onceStill = () => resolve(undefined);
    reconcile();
  });
  history.replaceState(null, "", new URL(address, root));
  location.reload();
}
