// A message or a change of membership, in one line.

import { isolate, locale } from "../i18n/index.js";
import { t } from "./strings.js";

/** @typedef {import("../net/types.js").RoomEvent} RoomEvent */
/** @typedef {import("../state/store.js").Store} Store */

/** @param {RoomEvent} message */
export function summary({ deleted, text = "", attachments = [] }) {
  if (deleted) return t("deleted");
  const photos = attachments.length > 0 && t("photos", { count: attachments.length });
  return [photos, text.match(/^.{0,200}/su)?.[0].replace(/\s+/g, " ")].filter(Boolean).join(" · ");
}

/**
 * What a screen reader says when a message arrives.
 * @param {Store} store
 * @param {RoomEvent} message
 */
export function spoken(store, message) {
  return `${store.nameOf(message.actorId)}: ${summary(message)}`;
}

/**
 * @param {Store} store
 * @param {RoomEvent} event
 */
export function memberChange(store, { actorId, subject = "", change = "added" }) {
  return t(change, { actor: isolate(store.nameOf(actorId)), subject: isolate(store.nameOf(subject)) });
}

const list = new Intl.ListFormat(locale);

/**
 * @param {Store} store
 * @param {string[]} actors
 */
export function names(store, actors) {
  return list.format(actors.map((actorId) => isolate(store.nameOf(actorId))));
}
