// What an event does to messages, and to a room's line in the list. Nothing is changed in place, and
// applying an event to a page that already reflects it does no harm.

/** @typedef {import("../net/types.js").Room} Room */
/** @typedef {import("../net/types.js").RoomEvent} RoomEvent */
/** @typedef {Pick<RoomEvent, "actorId" | "target" | "text" | "emoji" | "on"> & {type: string}} Change */

/**
 * The message after an edit, a deletion or a reaction, which may be aimed at another.
 * @param {RoomEvent} message
 * @param {Change} change
 * @returns {RoomEvent}
 */
export function amend(message, change) {
  if (change.target !== message.messageId || message.deleted) return message;
  switch (change.type) {
    case "edit":
      return { ...message, text: change.text, edited: true };
    case "delete":
      return { ...message, deleted: true, text: "", attachments: [], reactions: [] };
    case "react":
      return { ...message, reactions: react(message.reactions ?? [], change) };
    default:
      return message;
  }
}

/**
 * @param {import("../net/types.js").Reaction[]} reactions
 * @param {Change} change
 */
function react(reactions, { emoji = "", actorId, on }) {
  const all = reactions.some((one) => sameEmoji(one.emoji, emoji)) ? reactions : [...reactions, { emoji, actors: [] }];
  return all
    .map((one) => {
      if (!sameEmoji(one.emoji, emoji)) return one;
      const others = one.actors.filter((actor) => actor !== actorId);
      return { ...one, actors: on ? [...others, actorId] : others };
    })
    .filter((one) => one.actors.length > 0);
}

/**
 * @param {RoomEvent[]} messages oldest first
 * @param {RoomEvent} event
 * @param {boolean} [atEnd] whether `messages` reaches the end of the room, so that it may grow
 */
export function applyEvent(messages, event, atEnd = true) {
  if (isExpiry(event)) return messages.slice(messages.findIndex((one) => one.messageId === event.target) + 1);
  if (event.target) return messages.map((message) => amend(message, event));
  const shown = ["message", "member", "room"].includes(event.type);
  return shown && atEnd && event.seq > (messages.at(-1)?.seq ?? 0) ? [...messages, event] : messages;
}

/**
 * A deletion by the room's history limit, which leaves no bubble behind, and takes the lines before it too.
 * @param {RoomEvent} event
 */
function isExpiry({ type, actorId }) {
  return type === "delete" && !actorId;
}

/**
 * Keyboards differ on whether they add U+FE0F.
 * @param {string} a
 * @param {string} b
 */
export function sameEmoji(a, b) {
  return a.replaceAll("\ufe0f", "") === b.replaceAll("\ufe0f", "");
}

/**
 * A room after an event. The server sends no hint for what a watched room's events say.
 * @param {Room} room
 * @param {RoomEvent} event
 * @param {string} reader
 * @returns {Room}
 */
export function summarize(room, event, reader) {
  if (event.seq <= room.lastSeq) return room;
  const next = { ...room, lastSeq: event.seq };
  if (event.change === "renamed") return { ...next, name: event.name ?? room.name };
  if (event.change === "retention") return { ...next, retentionSeconds: event.retentionSeconds ?? 0 };
  if (event.type !== "message") return { ...next, last: room.last && applyEvent([room.last], event, false)[0] };
  return { ...next, last: event, unread: room.unread + Number(event.seq > room.readSeq && isNews(event, reader)) };
}

/**
 * Whether an event is unread until it has been seen.
 * @param {RoomEvent} event
 * @param {string} reader
 */
export function isNews({ type, actorId, deleted, imported }, reader) {
  return type === "message" && actorId !== reader && !deleted && !imported;
}

/**
 * A room that has been read up to `seq`. A count that is only partly read is left for the server to correct.
 * @param {Room} room
 * @param {number} seq
 * @returns {Room}
 */
export function withRead(room, seq) {
  const readSeq = Math.max(room.readSeq, seq);
  return { ...room, readSeq, unread: readSeq >= (room.last?.seq ?? 0) ? 0 : room.unread };
}
