// One message's bubble. Each part is redrawn on its own, so that a receipt never reloads a photo.

import { outboxStatus } from "../composer/status.js";
import { attachmentsView, attachmentsWidth, isPictured, removedNote } from "../photos/attachments.js";
import { personAvatar } from "../rooms/people.js";
import { pick } from "../state/observe.js";
import { h, icon, iconButton } from "../ui/dom.js";
import { isTouch } from "../ui/input.js";
import { follow, live } from "../ui/live.js";
import { clock, fullTime } from "../ui/time.js";
import { openMenu } from "./menu.js";
import { drawReactions } from "./reactions.js";
import { t } from "./strings.js";
import { byline, summary } from "./summary.js";
import { highlight, isOnlyEmoji, runs } from "./text.js";

/** @typedef {import("./rows.js").MessageRow} MessageRow */
/** @typedef {import("./index.js").Conversation} Conversation */
/** @typedef {import("../state/store.js").Store} Store */
/** @typedef {import("../net/types.js").RoomEvent} RoomEvent */

const MARKS = /** @type {const} */ ({
  waiting: "clock",
  refused: "alert",
  accepted: "check",
  delivered: "checks",
  read: "checks",
});

/**
 * @param {Conversation} conversation
 * @param {() => MessageRow} row
 */
export function messageView(conversation, row) {
  const { store, session } = conversation.app;
  const message = () => pick(() => row().message);
  /** @type {(name: string, draw: () => import("../ui/dom.js").Children) => HTMLElement} */
  const part = (name, draw) => live(h("div", { class: name }), draw);

  const id = row().key.replace(/\s/g, "-");
  const text = live(h("p", { class: "text", dir: "auto", id: `text-${id}` }), () => drawText(conversation, row));
  const sender = part("sender", () => drawSender(store, message()));
  sender.id = `sender-${id}`;
  const bubble = h(
    "div",
    { class: "bubble" },
    sender,
    part("origin", () => message().forwarded && !message().deleted && [icon("onward"), t("forwarded")]),
    part("quoted", () => drawQuote(conversation, message())),
    attachmentsView(session, row),
    h(
      "div",
      { class: "words" },
      text,
      part("meta", () => drawMeta(store, row())),
    ),
  );
  const actions = iconButton("more", t("actions"), (event) => openMenu(conversation, row, actions, event));
  actions.classList.add("actions");
  actions.tabIndex = -1;
  actions.setAttribute("aria-describedby", `${sender.id} ${text.id}`);
  bubble.addEventListener("click", (event) => {
    const { target } = event;
    const plain = target instanceof Element && !target.closest("a, button, audio, video, input");
    if (plain && getSelection()?.isCollapsed && isTouch()) openMenu(conversation, row, actions, event);
  });

  const element = h(
    "li",
    null,
    part("face", () => pick(() => !row().own && row().first) && drawFace(store, message())),
    h("div", { class: "message-main" }, bubble, actions),
    part("reactions", () => drawReactions(conversation, message())),
    part("note", () => removedNote(session.outbox, row)),
    part("status", () => outboxStatus(conversation, () => row().entry)),
  );
  return follow(element, () => {
    const { message, own, first } = row();
    const width = attachmentsWidth(row());
    const looks = {
      message: true,
      own,
      first,
      labelled: message.imported ?? message.hook,
      found: pick(() => conversation.timeline.found?.seq === message.seq),
      deleted: message.deleted,
      pictured: width > 0,
      wordless: !message.text && isPictured(row()),
      emoji: width === 0 && !message.replyTo && isOnlyEmoji(message.text ?? ""),
    };
    for (const [look, on] of Object.entries(looks)) element.classList.toggle(look, Boolean(on));
    element.dataset.seq = String(message.seq);
    bubble.style.width = width > 0 ? `${width}px` : "";
  });
}

/**
 * Only an account gets a round portrait, so that nothing else can pass for one.
 * @param {Store} store
 * @param {RoomEvent} message
 */
function drawFace(store, { actorId, imported, hook }) {
  if (!imported && !hook) return personAvatar(store, actorId);
  return h("span", { class: "emblem" }, icon(hook ? "bolt" : "archive"));
}

/**
 * @param {Store} store
 * @param {RoomEvent} message
 */
function drawSender(store, message) {
  const { kind, name } = store.author(message);
  return [h("bdi", { class: "clip" }, name), kind !== "person" && h("span", { class: "label" }, t(kind))];
}

/**
 * @param {Conversation} conversation
 * @param {RoomEvent} message
 */
function drawQuote(conversation, { replyTo, deleted }) {
  if (!replyTo || deleted) return null;
  const quoted = pick(() => conversation.timeline.scrollback.quoted(replyTo));
  const text = quoted ? summary(quoted) : quoted === null ? t("deleted") : "…";
  return h(
    "button",
    { type: "button", class: "quote", "data-key": "quote", onclick: () => quoted && conversation.jumpTo(quoted.seq) },
    h("span", { class: "visually-hidden" }, t("inReplyTo")),
    h("strong", { class: "clip" }, h("bdi", null, quoted ? byline(conversation.app.store, quoted) : "…")),
    h("span", { class: "clip", dir: "auto" }, text),
  );
}

/**
 * @param {Conversation} conversation
 * @param {() => MessageRow} row
 */
function drawText({ app: { store }, timeline }, row) {
  const { text, deleted, matches } = pick(() => {
    const { text = "", deleted, seq } = row().message;
    const { found } = timeline;
    return { text, deleted, matches: (found?.seq === seq && found.text === text && found.matches) || [] };
  });
  if (deleted) return t("deleted");
  return runs(text, (actorId) => store.person(actorId)).flatMap((run) => {
    const { href, mention, code } = run;
    const words = highlight(run, matches).map(({ text, found }) => (found ? h("mark", null, text) : text));
    if (code) return h("code", { dir: "ltr" }, words);
    if (href) return h("a", { href, title: href, dir: "ltr", target: "_blank", rel: "noopener noreferrer" }, words);
    if (!mention) return words;
    const look = mention === store.me.actorId ? "mention me" : "mention";
    return h("bdi", { class: look, title: store.nameOf(mention) }, words);
  });
}

/**
 * @param {Store} store
 * @param {MessageRow} row
 */
function drawMeta(store, { message, mark, first }) {
  /** @type {(name: import("../ui/icons.js").IconName, label: string, kind: string) => HTMLElement} */
  const sign = (name, label, kind) =>
    h("span", { class: kind, role: "img", "aria-label": label, title: label }, icon(name));
  const { kind, time } = store.author(message);
  return [
    message.sensitive && sign("hidden", t("sensitive"), "sign"),
    kind !== "person" && !first && h("span", { "aria-hidden": "true" }, t(kind)),
    message.edited && !message.deleted && h("span", null, t("edited")),
    h("time", { datetime: time, title: fullTime(time) }, clock(time)),
    mark && sign(MARKS[mark], t(mark), `sign mark ${mark}`),
  ];
}
