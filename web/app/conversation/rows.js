// Lays out what the timeline shows: the server's messages, what is still in the outbox, and the
// lines between them.

import { amend, isNews } from "../state/messages.js";

/** @typedef {import("../net/types.js").RoomEvent} RoomEvent */
/** @typedef {import("../state/outbox.js").Entry} Entry */
/** @typedef {"waiting" | "refused" | "accepted" | "delivered" | "read"} Mark */

/**
 * @typedef {object} MessageRow
 * @property {"message"} kind
 * @property {string} key
 * @property {RoomEvent} message with the person's waiting changes applied
 * @property {Entry} [entry] if the message is only in the outbox
 * @property {Mark} [mark] on one's own
 * @property {boolean} own written here by the reader, which what they imported is not
 * @property {boolean} first of a run by one person
 */
/** @typedef {MessageRow | {kind: "change" | "day" | "unread", key: string, message: RoomEvent}} Row */

const RUN = 5 * 60_000;

/** @param {RoomEvent} message */
const written = ({ imported, time }) => Date.parse(imported?.time ?? time);

/** @param {RoomEvent} message */
const writer = ({ actorId, imported, hook }) => JSON.stringify([actorId, imported?.author, hook?.name]);

/**
 * @param {{messages: RoomEvent[], older: boolean, newer: boolean}} scrollback
 * @param {Entry[]} pending
 * @param {import("../state/log.js").RoomLog} log
 * @param {string} actorId the reader
 * @param {number} unreadAfter the seq after which the unread marker goes
 * @returns {Row[]}
 */
export function layOut({ messages, older, newer }, pending, log, actorId, unreadAfter) {
  /** @type {Row[]} */
  const rows = [];
  const changes = pending.filter((entry) => entry.command.target && !entry.refusal);
  const markerLoaded = !older || messages[0]?.seq <= unreadAfter + 1;
  const firstUnread = messages.find((one) => markerLoaded && one.seq > unreadAfter && isNews(one, actorId));
  const isOwn = (/** @type {RoomEvent} */ message) => message.actorId === actorId && !message.imported;
  const markOf = marker(log, actorId);

  /**
   * @param {RoomEvent} message
   * @param {Mark} [mark]
   * @param {Entry} [entry]
   */
  function add(message, mark, entry) {
    // One's own message keeps its key, and so its element, when it leaves the outbox.
    const key = message.clientMessageId ? `own ${message.clientMessageId}` : message.messageId;
    const [day, dayBefore] = [message, rows.at(-1)?.message].map((one) => one && new Date(written(one)).toDateString());
    // What has waited since yesterday still stands below today's messages.
    const overtaken = entry && message.time < (rows.at(-1)?.message.time ?? "");
    if (day !== dayBefore && !overtaken) rows.push({ kind: "day", key: `day ${key}`, message });
    if (message.messageId === firstUnread?.messageId) rows.push({ kind: "unread", key: "unread", message });
    if (message.type !== "message") return void rows.push({ kind: "change", key, message });
    const above = rows.at(-1);
    const continues =
      above?.kind === "message" &&
      writer(above.message) === writer(message) &&
      Math.abs(written(message) - written(above.message)) < RUN;
    rows.push({ kind: "message", key, message, entry, mark, own: isOwn(message), first: !continues });
  }

  for (const message of messages) {
    const own = changes.filter((entry) => entry.command.target === message.messageId);
    const shown = own.reduce((so, entry) => amend(so, { ...entry.command, actorId }), message);
    if (own.some((entry) => !entry.seq)) add(shown, "waiting");
    else add(shown, isOwn(message) && !shown.deleted ? markOf(message) : undefined);
  }
  const keys = new Set(messages.map((message) => message.clientMessageId));
  for (const entry of newer ? [] : pending) {
    if (changes.includes(entry) || keys.has(entry.key)) continue;
    const { text, emoji, replyTo, sensitive, forwarded, target } = entry.command;
    const envelope = { roomId: log.roomId, epoch: "", seq: 0, messageId: "", actorId, time: entry.time };
    const body = { text: text ?? emoji, replyTo: replyTo ?? target, sensitive, forwarded, clientMessageId: entry.key };
    const mark = entry.seq ? "accepted" : "waiting";
    add({ type: "message", ...envelope, ...body }, entry.refusal ? "refused" : mark, entry);
  }
  return rows;
}

/**
 * "Delivered" and "read" come only from another member's receipt.
 * @param {import("../state/log.js").RoomLog} log
 * @param {string} sender
 * @returns {(message: RoomEvent) => Mark}
 */
function marker(log, sender) {
  const others = log.receipts.filter((receipt) => receipt.actorId !== sender);
  const read = Math.max(0, ...others.map((receipt) => receipt.read));
  const delivered = Math.max(0, ...others.map((receipt) => receipt.delivered));
  return ({ seq }) => (seq <= read ? "read" : seq <= delivered ? "delivered" : "accepted");
}
