// A message, or a change to the room, in one line.

import { isolate, locale } from "../i18n/index.js";
import { period } from "../ui/time.js";
import { t } from "./strings.js";

/** @typedef {import("../net/types.js").RoomEvent} RoomEvent */
/** @typedef {import("../state/store.js").Store} Store */

/** @param {RoomEvent} message */
export function summary({ deleted, text = "", attachments = [] }) {
  if (deleted) return t("deleted");
  const start = text.match(/^.{0,200}/su)?.[0].replace(/\s+/g, " ");
  return [attachments.length > 0 && attached(attachments), start].filter(Boolean).join(" · ");
}

/** @param {import("../net/types.js").Attachment[]} attachments */
function attached(attachments) {
  const all = (/** @type {string} */ kind) => attachments.every(({ mediaType }) => mediaType.startsWith(kind));
  const kinds = /** @type {const} */ (["image", "video", "audio", "application"]);
  return t(kinds.find(all) ?? "attachments", { count: attachments.length });
}

/**
 * The writer's name, marked if it is not that of an account.
 * @param {Store} store
 * @param {RoomEvent} message
 */
export function byline(store, message) {
  const { kind, name } = store.author(message);
  return kind === "person" ? name : `${t(kind)} · ${isolate(name)}`;
}

/**
 * What a screen reader says when a message arrives.
 * @param {Store} store
 * @param {RoomEvent} message
 */
export function spoken(store, message) {
  return `${byline(store, message)}: ${summary(message)}`;
}

/**
 * @param {Store} store
 * @param {RoomEvent} event a change of members, name or history limit
 */
export function changeLine(store, { actorId, subject = "", change = "added", name = "", retentionSeconds = 0 }) {
  return t(change === "retention" && retentionSeconds === 0 ? "noRetention" : change, {
    actor: isolate(store.nameOf(actorId)),
    subject: isolate(store.nameOf(subject)),
    name: isolate(name),
    period: period(retentionSeconds),
  });
}

const list = new Intl.ListFormat(locale);

/**
 * @param {Store} store
 * @param {string[]} actors
 */
export function names(store, actors) {
  return list.format(actors.map((actorId) => isolate(store.nameOf(actorId))));
}
