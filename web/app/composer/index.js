// Where a message is written. Its draft is stored on every change, apart from the outbox.

import { summary } from "../conversation/summary.js";
import { errorText, t as common } from "../i18n/common.js";
import { isolate } from "../i18n/index.js";
import { MOST_WAITING } from "../state/outbox.js";
import { fill, h, icon, iconButton } from "../ui/dom.js";
import { composing, isTouch } from "../ui/input.js";
import { slot } from "../ui/redraw.js";
import { Mentions } from "./mentions.js";
import { t } from "./strings.js";
import { Tray } from "./tray.js";

/** @typedef {import("../net/types.js").RoomEvent} RoomEvent */
/** @typedef {import("../state/outbox.js").Entry} Entry */
/** @typedef {{text: string, sensitive?: boolean, replyTo?: string, photos: import("../state/outbox.js").Photo[]}} Draft */

/**
 * Something else has the composer for now, and the draft is set aside.
 * @typedef {object} Detour
 * @property {Draft} draft
 * @property {string} [target] the message being edited
 * @property {RoomEvent} [original]
 * @property {Entry} [refused] the entry being corrected
 */

const MOST_CHARACTERS = 8000;
const TYPING_EVERY = 3000;

export class Composer {
  #conversation;
  #input = h("textarea", { rows: 1, dir: "auto", "aria-label": t("message") });
  #context = h("div", { class: "composer-context row" });
  #problem = h("p", { class: "error", role: "alert" });
  #hint = h("p", { class: "hint", role: "status" });
  #switch = iconButton("hidden", t("sensitive"), () => this.#change(() => (this.#sensitive = !this.#sensitive)));
  #submit = h("button", { class: "icon-button send" });
  #sensitive = false;
  /** @type {string | undefined} */
  #replyTo;
  /** @type {Detour | undefined} */
  #detour;
  #typedAt = -Infinity;
  #full = false;
  #mentions;

  /** @param {import("../conversation/index.js").Conversation} conversation */
  constructor(conversation) {
    this.#conversation = conversation;
    this.#mentions = new Mentions(this.#input, conversation);
    this.photos = new Tray(
      () => this.#change(() => this.#savePhotos()),
      (problem) => fill(this.#problem, problem),
    );
    this.#switch.role = "switch";
    const onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      void this.#send();
    };
    this.element = h(
      "form",
      { class: "composer", onsubmit },
      this.#mentions.element,
      this.#context,
      this.photos.element,
      this.#problem,
      this.#hint,
      h(
        "div",
        { class: "composer-row" },
        this.photos.buttons,
        h("div", { class: "composer-field" }, this.#input, this.#switch),
        this.#submit,
      ),
    );
    // Pressing Send must not take the focus, or a phone would put its keyboard away.
    this.#submit.addEventListener("mousedown", (event) => event.preventDefault());
    this.#input.addEventListener("input", () => this.#change(() => this.#typing()));
    this.#input.addEventListener("keydown", (event) => this.#onKey(event));
    this.#input.addEventListener("paste", (event) => this.photos.paste(event));
    this.#restore().catch(this.#fail);
  }

  focus() {
    this.#input.focus();
  }

  /** @param {RoomEvent} message */
  reply(message) {
    this.#return();
    this.#change(() => (this.#replyTo = message.messageId));
    this.focus();
  }

  /** @param {RoomEvent} message */
  edit(message) {
    this.#divert({ target: message.messageId, original: message }, { text: message.text ?? "", photos: [] });
  }

  /** @param {Entry} refused */
  async correct(refused) {
    const { text = "", replyTo, sensitive, target } = refused.command;
    const photos = await this.#conversation.app.outbox.photosOf(refused);
    this.#divert({ refused, target }, { text, replyTo, sensitive, photos });
  }

  draw() {
    const { app, roomId, timeline } = this.#conversation;
    const editing = Boolean(this.#detour?.target);
    const quoted = this.#replyTo ? timeline.scrollback.quoted(this.#replyTo) : undefined;
    const name = isolate(quoted ? app.store.nameOf(quoted.actorId) : "…");
    const replying = this.#replyTo && { title: t("replying", { name }), text: quoted ? summary(quoted) : "" };
    const original = this.#detour?.original;
    this.#showContext(this.#detour ? { title: t("editing"), text: original ? summary(original) : "" } : replying);
    this.#showSubmit(editing);
    this.#switch.ariaChecked = String(this.#sensitive);
    this.#switch.hidden = this.photos.buttons.hidden = editing;
    this.#input.placeholder = t(this.photos.all.length > 0 ? "caption" : "message");
    this.#showHint(this.#sensitive);
    if (this.#full && !app.outbox.isFull(roomId)) {
      this.#full = false;
      fill(this.#problem);
    }
  }

  #showContext = slot(this.#context, (/** @type {{title: string, text: string} | "" | undefined} */ context) => {
    if (!context) return null;
    const quote = h(
      "div",
      { class: "quote grow" },
      h("strong", { class: "clip" }, context.title),
      h("span", { class: "clip", dir: "auto" }, context.text),
    );
    return [quote, iconButton("close", common("cancel"), () => this.#cancel())];
  });

  #showSubmit = slot(this.#submit, (/** @type {boolean} */ editing) => {
    this.#submit.ariaLabel = this.#submit.title = editing ? common("save") : t("send");
    return icon(editing ? "check" : "send");
  });

  #showHint = slot(this.#hint, (/** @type {boolean} */ sensitive) => sensitive && t("sensitiveHint"));

  /** @returns {Draft} */
  get #draft() {
    return { text: this.#input.value, sensitive: this.#sensitive, replyTo: this.#replyTo, photos: this.photos.all };
  }

  set #draft({ text, sensitive = false, replyTo, photos }) {
    this.#input.value = text;
    this.#sensitive = sensitive;
    this.#replyTo = replyTo;
    this.photos.show(photos);
    this.#mentions.close();
    this.#fit();
  }

  /**
   * Puts a draft back, in front of whatever has been written since.
   * @param {Draft} earlier
   */
  #merge(earlier) {
    const later = this.#draft;
    this.#draft = {
      text: [earlier.text, later.text].filter(Boolean).join("\n"),
      sensitive: earlier.sensitive || later.sensitive,
      replyTo: later.replyTo ?? earlier.replyTo,
      photos: [...earlier.photos, ...later.photos],
    };
  }

  async #restore() {
    const { app, roomId } = this.#conversation;
    const [words, photos = []] = await Promise.all(
      ["words", "photos"].map((part) => app.session.storage.get("drafts", [roomId, part])),
    );
    if (words || photos.length > 0) this.#merge({ text: "", ...words, photos });
  }

  /** @param {() => unknown} change */
  #change(change) {
    change();
    this.#fit();
    const { photos: _, ...words } = this.#draft;
    this.#save("words", words.text.trim() || words.replyTo || words.sensitive ? words : undefined);
  }

  // Photos are stored apart from the words, or every keystroke would write them again.
  #savePhotos() {
    this.#save("photos", this.photos.all.length > 0 ? this.photos.all : undefined);
  }

  /**
   * @param {"words" | "photos"} part
   * @param {unknown} value
   */
  #save(part, value) {
    const { app, roomId } = this.#conversation;
    if (!this.#detour) app.session.storage.set("drafts", [roomId, part], value).catch(this.#fail);
  }

  #fail = (/** @type {unknown} */ error) => fill(this.#problem, t("notStored", { reason: errorText(error) }));

  #fit() {
    // The field keeps its height while the text is measured, or the timeline would lose its place.
    const field = /** @type {HTMLElement} */ (this.#input.parentElement);
    field.style.minHeight = `${field.offsetHeight}px`;
    this.#input.style.height = "";
    if (this.#input.value) this.#input.style.height = `${this.#input.scrollHeight}px`;
    field.style.minHeight = "";
    this.draw();
  }

  #typing() {
    if (!this.#full) fill(this.#problem);
    if (this.#detour || !this.#input.value || performance.now() - this.#typedAt < TYPING_EVERY) return;
    this.#typedAt = performance.now();
    this.#conversation.app.session.connection.send({ type: "typing", roomId: this.#conversation.roomId });
  }

  /**
   * @param {Omit<Detour, "draft">} detour
   * @param {Draft} content
   */
  #divert(detour, content) {
    this.#detour = { ...detour, draft: this.#detour?.draft ?? this.#draft };
    this.#draft = content;
    this.focus();
  }

  #return() {
    const draft = this.#detour?.draft;
    this.#detour = undefined;
    if (draft) this.#draft = draft;
  }

  #cancel() {
    if (this.#detour) this.#return();
    else this.#change(() => (this.#replyTo = undefined));
    this.focus();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (composing(event) || this.#mentions.handle(event)) return;
    const plain = !event.shiftKey && !event.altKey;
    // On a phone, Enter is the only way to start a new line.
    if (event.key === "Enter" && plain && (!isTouch() || event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      void this.#send();
    } else if (event.key === "Escape") {
      this.#cancel();
    } else if (event.key === "ArrowUp" && plain && !this.#input.value && !this.#detour) {
      event.preventDefault();
      this.#conversation.timeline.focus();
    }
  }

  async #send() {
    const { app, roomId, timeline } = this.#conversation;
    await this.photos.settled();
    const draft = this.#draft;
    const detour = this.#detour;
    const { replyTo, photos } = draft;
    const text = draft.text.replace(/^\s*\n/, "").trimEnd();
    if (!text && photos.length === 0 && !detour?.original?.attachments?.length) return;
    if (text === detour?.original?.text) return this.#return();
    const count = [...text].length;
    if (count > MOST_CHARACTERS) return fill(this.#problem, t("tooLong", { count, most: MOST_CHARACTERS }));
    if (app.outbox.isFull(roomId)) return this.#refuseFull();

    /** @type {import("../state/outbox.js").Command} */
    const command = detour?.target
      ? { type: "edit", target: detour.target, text }
      : { type: "send", text, replyTo, sensitive: draft.sensitive || undefined };
    // The composer is free at once, so that what is typed next is not mixed in.
    if (detour) this.#return();
    else this.#draft = { text: "", photos: [] };
    fill(this.#problem);
    this.#typedAt = -Infinity;
    const stored = await app.outbox.add(roomId, command, photos, detour?.refused).catch(this.#fail);
    if (stored) return command.type === "send" ? timeline.answered() : undefined;
    if (stored === false) this.#refuseFull();
    if (detour) return this.#divert(detour, draft);
    this.#merge(draft);
    this.#change(() => this.#savePhotos());
  }

  #refuseFull() {
    this.#full = true;
    fill(this.#problem, t("full", { count: MOST_WAITING }));
  }
}
