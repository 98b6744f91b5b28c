// The reactions under a message, and the emoji that a person reaches for first.

import { sameEmoji } from "../state/messages.js";
import { h } from "../ui/dom.js";
import { t } from "./strings.js";
import { names } from "./summary.js";

/** @typedef {import("../net/types.js").RoomEvent} RoomEvent */
/** @typedef {import("../state/store.js").Store} Store */

const USUAL = ["👍", "❤️", "😂", "😮", "😢", "🙏", "🎉", "👀", "✅", "🔥", "👏"];
const REMEMBERED = 24;

/** @param {string[]} emoji */
const distinct = (emoji) => emoji.filter((one, index) => emoji.findIndex((other) => sameEmoji(one, other)) === index);

/** @param {Store} store */
export function quickEmoji(store) {
  return distinct([...store.recentEmoji, ...USUAL]).slice(0, USUAL.length);
}

/**
 * @param {Store} store
 * @param {RoomEvent} message
 * @param {string} emoji
 */
export function hasReacted(store, { reactions = [] }, emoji) {
  return reactions.some((one) => sameEmoji(one.emoji, emoji) && one.actors.includes(store.me.actorId));
}

/**
 * @param {import("./index.js").Conversation} conversation
 * @param {RoomEvent} message
 * @param {string} emoji
 */
export function toggleReaction(conversation, message, emoji) {
  const { store } = conversation.app;
  const on = !hasReacted(store, message, emoji);
  if (on) store.recentEmoji = distinct([emoji, ...store.recentEmoji]).slice(0, REMEMBERED);
  return conversation.queue({ type: "react", target: message.messageId, emoji, on });
}

/**
 * @param {import("./index.js").Conversation} conversation
 * @param {RoomEvent} message
 */
export function drawReactions(conversation, message) {
  const { store } = conversation.app;
  const earlier = ((!message.deleted && message.imported?.reactions) || []).map(({ emoji, count, authors = [] }) =>
    h("span", { title: [t("imported"), ...authors].join(" · ") }, h("bdi", null, emoji), ` ${count}`),
  );
  const own = (message.reactions ?? []).map(({ emoji, actors }) => {
    const props = { type: "button", title: names(store, actors), "data-key": emoji };
    const pressed = String(hasReacted(store, message, emoji));
    const onclick = () => toggleReaction(conversation, message, emoji);
    return h("button", { ...props, "aria-pressed": pressed, onclick }, h("bdi", null, emoji), ` ${actors.length}`);
  });
  return [...earlier, ...own];
}
