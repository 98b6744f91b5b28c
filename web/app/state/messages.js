// What an event does to messages. Nothing is changed in place, and applying an event to a page that
// already reflects it does no harm.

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
  const all = reactions.some((one) => one.emoji === emoji) ? reactions : [...reactions, { emoji, actors: [] }];
  return all
    .map((one) => {
      if (one.emoji !== emoji) return one;
      const others = one.actors.filter((actor) => actor !== actorId);
      return { emoji, actors: on ? [...others, actorId] : others };
    })
    .filter((one) => one.actors.length > 0);
}

/**
 * @param {RoomEvent[]} messages oldest first
 * @param {RoomEvent} event
 * @param {boolean} [atEnd] whether `messages` reaches the end of the room, so that it may grow
 */
export function applyEvent(messages, event, atEnd = true) {
  if (event.target) return messages.map((message) => amend(message, event));
  const shown = event.type === "message" || event.type === "member";
  return shown && atEnd && event.seq > (messages.at(-1)?.seq ?? 0) ? [...messages, event] : messages;
}
