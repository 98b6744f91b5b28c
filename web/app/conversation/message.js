// One message's bubble. Each part is redrawn on its own, so that a receipt never reloads a photo.

import { errorText, t as common } from "../i18n/common.js";
import { isolate } from "../i18n/index.js";
import { ApiError } from "../net/http.js";
import { albumWidth, pendingAlbum, removedNote, sentAlbum } from "../photos/album.js";
import { OTHER_DEVICE } from "../state/outbox.js";
import { avatar, button, h, icon, iconButton, report } from "../ui/dom.js";
import { isTouch } from "../ui/input.js";
import { slot } from "../ui/redraw.js";
import { clock, fullTime } from "../ui/time.js";
import { openMenu } from "./menu.js";
import { t } from "./strings.js";
import { names, summary } from "./summary.js";
import { isOnlyEmoji, runs } from "./text.js";

/** @typedef {import("./rows.js").MessageRow} MessageRow */
/** @typedef {import("./index.js").Conversation} Conversation */
/** @typedef {import("../state/outbox.js").Entry} Entry */

const MARKS = /** @type {const} */ ({
  waiting: "clock",
  refused: "alert",
  accepted: "check",
  delivered: "checks",
  read: "checks",
});

/**
 * @param {Conversation} conversation
 * @param {MessageRow} row
 */
export function messageView(conversation, row) {
  const { store, outbox, session } = conversation.app;
  const { actorId } = row.message;
  const own = actorId === store.me.actorId;
  const [face, sender, quote, album, meta, reactions, note, status] = [
    "face",
    "sender clip",
    "quoted",
    "photos",
    "meta",
    "reactions",
    "note",
    "status",
  ].map((name) => h("div", { class: name }));
  const text = h("p", { class: "text", dir: "auto", id: `text-${row.key.replace(/\s/g, "-")}` });
  const bubble = h("div", { class: "bubble" }, sender, quote, album, h("div", { class: "words" }, text, meta));
  const actions = iconButton("more", t("actions"), () => openMenu(conversation, row, actions));
  actions.classList.add("actions");
  sender.id = `sender-${text.id}`;
  actions.setAttribute("aria-describedby", `${sender.id} ${text.id}`);
  const element = h("li", null, face, h("div", { class: "message-main" }, bubble, actions), reactions, note, status);
  bubble.addEventListener("click", ({ target }) => {
    const plain = target instanceof Element && !target.closest("a, button") && getSelection()?.isCollapsed;
    if (plain && isTouch()) openMenu(conversation, row, actions);
  });

  const showFace = slot(face, (/** @type {string | false} */ name) => name && avatar(actorId, name));
  const showSender = slot(sender, (/** @type {string} */ name) => h("bdi", null, name));
  const showQuote = slot(
    quote,
    (/** @type {ReturnType<typeof quoteOf>} */ model) => model && drawQuote(conversation, model),
  );
  const showText = slot(text, () => drawText(store, row.message));
  const showMeta = slot(meta, () => drawMeta(row));
  const showReactions = slot(reactions, () => drawReactions(conversation, row.message));
  const showNote = slot(note, removedNote);
  const showStatus = slot(status, () => row.entry && drawStatus(conversation, row.entry));
  const showAlbum = slot(album, () => {
    const { entry, message } = row;
    const photos = entry?.photos ?? message.attachments ?? [];
    bubble.style.width = photos.length > 0 ? `${albumWidth(photos)}px` : "";
    if (photos.length === 0) return null;
    return entry ? pendingAlbum(entry, outbox.photosOf(entry)) : sentAlbum(store, () => row.message);
  });

  /** @param {MessageRow} next */
  function update(next) {
    row = next;
    const { message, entry, mark } = row;
    const photos = entry?.photos ?? message.attachments ?? [];
    const progress = entry && outbox.progress.get(entry.id);
    const name = store.nameOf(actorId);
    const looks = {
      message: true,
      own,
      first: row.first,
      deleted: message.deleted,
      pictured: photos.length > 0,
      wordless: !message.text && photos.length > 0,
      emoji: photos.length === 0 && !message.replyTo && isOnlyEmoji(message.text ?? ""),
    };
    for (const [look, on] of Object.entries(looks)) element.classList.toggle(look, Boolean(on));
    element.dataset.seq = String(message.seq);
    showFace(!own && row.first && name);
    showSender(name);
    showQuote(quoteOf(conversation, message));
    // A photo that this browser cannot show appears once the server has converted it.
    showAlbum([photos, entry?.photos.map((photo, index) => !photo.width && entry.uploads[index]?.ref)]);
    showText([message.text, message.deleted, store.people.length]);
    showMeta([message.time, message.edited, message.sensitive, message.deleted, mark]);
    showReactions(message.reactions);
    showNote((entry?.uploads ?? message.attachments ?? []).flatMap(({ ref }) => session.removed.get(ref) ?? []));
    showStatus(entry && [entry.time, entry.refusal, entry.seq, progress?.trouble]);
    const bar = entry && status.querySelector("progress");
    if (bar) bar.value = progress?.fraction ?? entry.uploads.length / photos.length;
  }
  return { element, update };
}

/**
 * @param {Conversation} conversation
 * @param {import("../net/types.js").RoomEvent} message
 */
function quoteOf({ app, timeline }, { replyTo, deleted }) {
  if (!replyTo || deleted) return undefined;
  const quoted = timeline.scrollback.quoted(replyTo);
  if (!quoted) return { name: "…", text: quoted === null ? t("deleted") : "…" };
  return { name: app.store.nameOf(quoted.actorId), text: summary(quoted), seq: quoted.seq };
}

/**
 * @param {Conversation} conversation
 * @param {{name: string, text: string, seq?: number}} quoted
 */
function drawQuote(conversation, { name, text, seq }) {
  return h(
    "button",
    { type: "button", class: "quote", onclick: () => seq && conversation.jumpTo(seq) },
    h("span", { class: "visually-hidden" }, t("inReplyTo")),
    h("strong", { class: "clip" }, h("bdi", null, name)),
    h("span", { class: "clip", dir: "auto" }, text),
  );
}

/**
 * @param {import("../state/store.js").Store} store
 * @param {import("../net/types.js").RoomEvent} message
 */
function drawText(store, { text = "", deleted }) {
  if (deleted) return t("deleted");
  return runs(text, (actorId) => store.person(actorId)).map(({ text, href, mention }) => {
    if (href) return h("a", { href, title: href, dir: "ltr", target: "_blank", rel: "noopener noreferrer" }, text);
    if (!mention) return text;
    return h(
      "bdi",
      { class: mention === store.me.actorId ? "mention me" : "mention", title: store.nameOf(mention) },
      text,
    );
  });
}

/** @param {MessageRow} row */
function drawMeta({ message, mark }) {
  /** @type {(name: import("../ui/icons.js").IconName, label: string, kind: string) => HTMLElement} */
  const sign = (name, label, kind) =>
    h("span", { class: kind, role: "img", "aria-label": label, title: label }, icon(name));
  return [
    message.sensitive && sign("hidden", t("sensitive"), "sign"),
    message.edited && !message.deleted && h("span", null, t("edited")),
    h("time", { datetime: message.time, title: fullTime(message.time) }, clock(message.time)),
    mark && sign(MARKS[mark], t(mark), `sign mark ${mark}`),
  ];
}

/**
 * @param {Conversation} conversation
 * @param {import("../net/types.js").RoomEvent} message
 */
function drawReactions(conversation, { reactions = [], messageId }) {
  const { store } = conversation.app;
  return reactions.map(({ emoji, actors }) => {
    const mine = actors.includes(store.me.actorId);
    const onclick = () => conversation.queue({ type: "react", target: messageId, emoji, on: !mine });
    const props = { type: "button", "aria-pressed": String(mine), title: names(store, actors), "data-key": emoji };
    return h("button", { ...props, onclick }, h("bdi", null, emoji), ` ${actors.length}`);
  });
}

/**
 * What can be done about a command that is still in the outbox.
 * @param {Conversation} conversation
 * @param {Entry} entry
 */
function drawStatus(conversation, entry) {
  const { outbox } = conversation.app;
  const { refusal, command } = entry;
  /** @type {(act: () => Promise<unknown>) => () => void} */
  const leaving = (act) => () => {
    act().catch(report);
    if (!isTouch()) conversation.composer.focus();
  };
  const discard = leaving(() => outbox.discard(entry));
  if (refusal) {
    const why =
      refusal.code === OTHER_DEVICE ? t("otherDevice") : errorText(new ApiError(refusal.code, refusal.message));
    const reason = [t(`${command.type}Refused`), refusal.photo && `${isolate(refusal.photo)}:`, why];
    return [
      h("p", { class: "error", role: "alert" }, reason.filter(Boolean).join(" ")),
      button(
        common("retry"),
        leaving(() => outbox.retry(entry)),
        "small",
      ),
      command.text !== undefined &&
        button(
          t("edit"),
          leaving(() => conversation.composer.correct(entry)),
          "small",
        ),
      button(t("discard"), discard, "small danger"),
    ];
  }
  if (entry.seq) return null;
  const trouble = outbox.progress.get(entry.id)?.trouble;
  const uploading = entry.photos.length > 0;
  return [
    trouble instanceof Error && h("p", { class: "hint" }, errorText(trouble)),
    uploading && h("progress", { "aria-label": t("uploading") }),
    uploading && button(common("cancel"), discard, "small"),
  ];
}
