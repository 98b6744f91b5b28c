// Reads a notification as the server words it.

import { root } from "../net/http.js";

/** @typedef {{title: string, body?: string, image?: string, tag: string, navigate: string}} Note */

export const COVER_TAG = "hagaki-cover";

/**
 * The room that a notification opens, or null where it does not say.
 * @param {string | undefined} navigate
 */
export function roomOf(navigate) {
  const room = /\/rooms\/([^/?#]+)$/.exec(navigate ?? "")?.[1];
  return room ? decodeURIComponent(room) : null;
}

/**
 * A notification's picture at this page's own origin, where the session cookie is. The server's
 * public URL may name another.
 * @param {Note} note
 */
export function pictureOf(note) {
  return note.image?.replace(/^.*\/(?=api\/v1\/media\/)/, root.href);
}
