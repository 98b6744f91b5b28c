// What can be done with one message: beside it on a wide screen, and as a sheet on a phone.

import { confirmDialog, h, icon, report, showModal } from "../ui/dom.js";
import { moveFocus } from "../ui/input.js";
import { fullTime } from "../ui/time.js";
import { t } from "./strings.js";
import { names } from "./summary.js";

const EMOJI = ["👍", "❤️", "😂", "😮", "😢", "🙏", "🎉", "👀", "✅", "🔥", "👏", "🤔"];

/**
 * @param {import("./index.js").Conversation} conversation
 * @param {import("./rows.js").MessageRow} row
 * @param {HTMLElement} anchor
 */
export function openMenu(conversation, { message, entry }, anchor) {
  const { app, composer, roomId } = conversation;
  const { store } = app;
  const target = message.messageId;
  const own = message.actorId === store.me.actorId;
  const standing = !entry && !message.deleted;

  /** @type {(props: object, act: () => unknown, ...content: (Node | string)[]) => HTMLElement} */
  const choice = (props, act, ...content) => {
    const onclick = async () => {
      dialog.close();
      await Promise.resolve(act()).catch(report);
    };
    return h("button", { type: "button", ...props, onclick }, content);
  };
  /** @type {(name: import("../ui/icons.js").IconName, label: string, act: () => unknown) => HTMLElement} */
  const item = (name, label, act) => choice({ class: `line ${name}` }, act, icon(name), label);

  const reactions = EMOJI.map((emoji) => {
    const mine = message.reactions?.some((one) => one.emoji === emoji && one.actors.includes(store.me.actorId));
    const react = () => conversation.queue({ type: "react", target, emoji, on: !mine });
    return choice({ "aria-pressed": String(Boolean(mine)) }, react, emoji);
  });
  async function remove() {
    const question = { title: t("deleteTitle"), text: t("deleteText"), action: t("delete") };
    if (await confirmDialog(question)) await conversation.queue({ type: "delete", target });
  }
  const { read = [], delivered = [] } = own && standing ? store.log(roomId).witnesses(message) : {};
  const facts = [
    fullTime(message.time),
    read.length > 0 && t("readBy", { names: names(store, read) }),
    delivered.length > 0 && t("deliveredTo", { names: names(store, delivered) }),
    ...(message.reactions ?? []).map(({ emoji, actors }) => `${emoji} ${names(store, actors)}`),
  ];

  const dialog = h(
    "dialog",
    { class: "dialog menu", "aria-label": t("actions") },
    h(
      "div",
      { class: "menu-body" },
      standing && h("div", { class: "emoji-choices", role: "group", "aria-label": t("react") }, reactions),
      standing && item("reply", t("reply"), () => composer.reply(message)),
      standing && own && item("edit", t("edit"), () => composer.edit(message)),
      // A page on plain HTTP has no clipboard; its text can still be selected.
      Boolean(message.text && navigator.clipboard) &&
        item("copy", t("copy"), () => navigator.clipboard.writeText(message.text ?? "")),
      standing &&
        !own &&
        item("bell", t("why"), () => app.settings((settings) => settings.openWhy(app.context, message))),
      standing && (own || store.room(roomId)?.role === "owner") && item("trash", t("delete"), remove),
      entry && !entry.seq && item("trash", t("discard"), () => app.outbox.discard(entry)),
      h(
        "div",
        { class: "hint" },
        facts.map((fact) => fact && h("p", null, fact)),
      ),
    ),
  );
  dialog.addEventListener("keydown", (event) => moveFocus(event, [...dialog.querySelectorAll("button")]));
  showModal(dialog);
  /** @type {HTMLElement | null} */ (dialog.querySelector(".line"))?.focus();
  const { left, bottom } = anchor.getBoundingClientRect();
  const within = (/** @type {number} */ wanted, /** @type {number} */ room) =>
    `${Math.max(8, Math.min(wanted, room - 8))}px`;
  dialog.style.setProperty("--left", within(left, innerWidth - dialog.offsetWidth));
  dialog.style.setProperty("--top", within(bottom, innerHeight - dialog.offsetHeight));
}
