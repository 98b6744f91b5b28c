// What can be done with one message: beside it on a wide screen, and as a sheet on a phone.

import { isolate } from "../i18n/index.js";
import { confirmDialog, h, icon, report, showModal } from "../ui/dom.js";
import { isTouch, moveFocus } from "../ui/input.js";
import { lazy } from "../ui/lazy.js";
import { live } from "../ui/live.js";
import { fullTime } from "../ui/time.js";
import { hasReacted, quickEmoji, toggleReaction } from "./reactions.js";
import { t } from "./strings.js";
import { names } from "./summary.js";

/** @typedef {import("./index.js").Conversation} Conversation */
/** @typedef {import("./rows.js").MessageRow} MessageRow */

/** A second tap this soon, and within so many pixels, belongs to the one that opened the menu. */
const DOUBLE_TAP = { ms: 600, finger: 40, mouse: 4 };

/**
 * @param {Conversation} conversation
 * @param {() => MessageRow} row
 * @param {HTMLElement} anchor
 * @param {MouseEvent} opener
 */
export function openMenu(conversation, row, anchor, opener) {
  const { store, outbox } = conversation.app;
  const { entry, message } = row();

  /** @type {Choice} */
  const choice = (key, props, act, ...content) => {
    const onclick = async () => {
      dialog.close();
      await Promise.resolve(act()).catch(report);
    };
    return h("button", { type: "button", "data-key": key, ...props, onclick }, content);
  };
  const body = h(
    "div",
    { class: "menu-body" },
    live(h("div"), () => choices(conversation, row(), choice)),
    live(h("div", { class: "hint" }), () => facts(store, row()).map((fact) => fact && h("p", null, fact))),
  );
  const dialog = h("dialog", { class: "dialog menu", "aria-label": t("actions") }, body);
  dialog.addEventListener("keydown", (event) => moveFocus(event, [...dialog.querySelectorAll("button")]));
  dialog.addEventListener("click", (event) => repeats(opener, event) && event.stopImmediatePropagation(), true);
  const lasts = () =>
    entry ? outbox.entries.some(({ id }) => id === entry.id) : message.deleted || store.stands(message);
  showModal(dialog, { while: lasts });
  /** @type {HTMLElement | null} */ (dialog.querySelector(".line"))?.focus();
  const { left, bottom } = anchor.getBoundingClientRect();
  const within = (/** @type {number} */ wanted, /** @type {number} */ room) =>
    `${Math.max(8, Math.min(wanted, room - 8))}px`;
  dialog.style.setProperty("--left", within(left, innerWidth - dialog.offsetWidth));
  dialog.style.setProperty("--top", within(bottom, innerHeight - dialog.offsetHeight));
}

/** @typedef {(key: string, props: object, act: () => unknown, ...content: (Node | string)[]) => HTMLElement} Choice */

/**
 * @param {MouseEvent} first
 * @param {MouseEvent} second a click made by a key has a `detail` of 0
 */
function repeats(first, second) {
  const distance = Math.hypot(second.clientX - first.clientX, second.clientY - first.clientY);
  const near = distance < (isTouch() ? DOUBLE_TAP.finger : DOUBLE_TAP.mouse);
  return second.detail > 0 && second.timeStamp - first.timeStamp < DOUBLE_TAP.ms && near;
}

/**
 * @param {Conversation} conversation
 * @param {MessageRow} row
 * @param {Choice} choice
 */
function choices(conversation, { message, entry, own }, choice) {
  const { app, composer, roomId } = conversation;
  const { store } = app;
  const sent = !entry && !message.deleted;
  const mayDelete = () => message.actorId === store.me.actorId || store.room(roomId)?.role === "owner";

  /** @type {(name: import("../ui/icons.js").IconName, label: string, act: () => unknown) => HTMLElement} */
  const item = (name, label, act) => choice(name, { class: `line ${name}` }, act, icon(name), label);
  const react = (/** @type {string} */ emoji) => toggleReaction(conversation, message, emoji);
  const reactions = quickEmoji(store).map((emoji) =>
    choice(emoji, { "aria-pressed": String(hasReacted(store, message, emoji)) }, () => react(emoji), emoji),
  );
  const anyEmoji = () =>
    lazy(
      () => import("./emoji.js"),
      (module) => module.openEmoji(store.recentEmoji, react, () => store.stands(message)),
    );
  const more = choice("more", { "aria-label": t("moreEmoji"), title: t("moreEmoji") }, anyEmoji, icon("plus"));
  async function remove() {
    const question = { title: t("deleteTitle"), text: t("deleteText"), action: t("delete") };
    const confirmed = await confirmDialog({ ...question, while: () => store.stands(message) && mayDelete() });
    if (confirmed) await conversation.queue({ type: "delete", target: message.messageId });
  }
  const save = () =>
    lazy(
      () => import("../photos/save.js"),
      (module) => module.openSave(() => store.current(message)?.attachments ?? []),
    );
  const forward = () =>
    lazy(
      () => import("./forward.js"),
      (module) => module.forward(app, message),
    );
  const why = () => app.settings((settings) => settings.openWhy(app.context, message));

  return [
    sent && h("div", { class: "emoji-choices", role: "group", "aria-label": t("react") }, reactions, more),
    sent && item("reply", t("reply"), () => composer.reply(message)),
    sent && item("onward", t("forward"), forward),
    sent && own && item("edit", t("edit"), () => composer.edit(message)),
    // A page on plain HTTP has no clipboard; its text can still be selected.
    Boolean(message.text && navigator.clipboard) &&
      item("copy", t("copy"), () => navigator.clipboard.writeText(message.text ?? "")),
    sent && Boolean(message.attachments?.length) && item("download", t("saveAll"), save),
    sent && !own && !message.imported && item("bell", t("why"), why),
    sent && mayDelete() && item("trash", t("delete"), remove),
    entry &&
      !entry.seq &&
      item("trash", entry.refusal ? t("discard") : t("withdraw"), () =>
        entry.refusal ? app.outbox.discard(entry) : composer.withdraw(entry),
      ),
  ];
}

/**
 * @param {import("../state/store.js").Store} store
 * @param {MessageRow} row
 */
function facts(store, { message, entry, own }) {
  const { roomId, actorId, time, imported, hook, deleted, reactions = [] } = message;
  const { read = [], delivered = [] } = own && !entry && !deleted ? store.log(roomId).witnesses(message) : {};
  return [
    fullTime(store.author(message).time),
    imported && t("importedBy", { name: isolate(store.nameOf(actorId)), time: fullTime(time) }),
    hook && t("hookHint"),
    read.length > 0 && t("readBy", { names: names(store, read) }),
    delivered.length > 0 && t("deliveredTo", { names: names(store, delivered) }),
    ...reactions.map(({ emoji, actors }) => `${emoji} ${names(store, actors)}`),
  ];
}
