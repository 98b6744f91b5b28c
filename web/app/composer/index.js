// Where a message is written. It shows the room's current draft, and keeps nothing of its own.

import { byline, summary } from "../conversation/summary.js";
import { errorText, t as common } from "../i18n/common.js";
import { isolate } from "../i18n/index.js";
import { observable, pick } from "../state/observe.js";
import { MOST_WAITING } from "../state/outbox.js";
import { h, icon, iconButton, toast } from "../ui/dom.js";
import { composing, isTouch } from "../ui/input.js";
import { follow, live } from "../ui/live.js";
import { MOST_ATTACHMENTS, addFiles, adding, namesOf, problems } from "./intake.js";
import { Mentions } from "./mentions.js";
import { acceptTransfers, attachButtons } from "./sources.js";
import { confirmUnchanged } from "./status.js";
import { t } from "./strings.js";
import { tray } from "./tray.js";

/** @typedef {import("../net/types.js").RoomEvent} RoomEvent */
/** @typedef {import("../state/outbox.js").Entry} Entry */
/** @typedef {import("../state/drafts.js").Draft} Draft */

const MOST_CHARACTERS = 8000;
const TYPING_EVERY = 3000;

export class Composer {
  #input = h("textarea", { rows: 1, dir: "auto", "aria-label": t("message") });
  #state = observable({ refusedAsFull: false });
  #typedAt = -Infinity;
  #preparing = false;
  /** @type {(() => void) | undefined} */
  #stop;
  #conversation;
  #roomId;
  #session;
  #drafts;
  #mentions;

  /** @param {import("../conversation/index.js").Conversation} conversation */
  constructor(conversation) {
    this.#conversation = conversation;
    this.#roomId = conversation.roomId;
    this.#session = conversation.app.session;
    this.#drafts = this.#session.drafts;
    this.#mentions = new Mentions(this.#input, conversation);
    const onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      void this.#send();
    };
    this.element = h(
      "form",
      { class: "composer", onsubmit },
      this.#mentions.element,
      live(h("div", { class: "composer-context row" }), () => this.#drawContext()),
      tray(this.#session, this.#roomId, () =>
        this.element.querySelector(/** @type {"a"} */ (".attach button"))?.focus(),
      ),
      live(h("p", { class: "error", role: "alert" }), () => pick(() => this.#problem)),
      live(h("p", { class: "hint", role: "status" }), () => pick(() => this.#draft.sensitive) && t("sensitiveHint")),
      this.#row(),
    );
    this.#input.addEventListener("input", () => this.#onInput());
    this.#input.addEventListener("keydown", (event) => this.#onKey(event));
  }

  /**
   * Takes what is dropped on `zone` or pasted into the page, until `close`.
   * @param {HTMLElement} zone
   */
  attachTo(zone) {
    this.#stop = acceptTransfers(zone, this.#input, this.#take);
  }

  close() {
    this.#stop?.();
  }

  focus() {
    this.#input.focus();
  }

  /** @param {RoomEvent} message */
  reply(message) {
    void this.#drafts.open(this.#drafts.get(this.#roomId), { replyTo: message.messageId });
    this.focus();
  }

  /** @param {RoomEvent} message */
  edit({ messageId, text = "" }) {
    const draft = this.#drafts.get(this.#roomId, `edit ${messageId}`);
    void this.#drafts.open(draft, draft.opened ? {} : { target: messageId, text });
    this.focus();
  }

  /** @param {Entry} refused stays in the outbox until its correction is sent */
  correct({ id, command: { text = "", replyTo, sensitive, target }, files }) {
    const draft = this.#drafts.get(this.#roomId, `refused ${id}`);
    void this.#drafts.open(draft, draft.opened ? {} : { refused: id, target, text, replyTo, sensitive, files });
    this.focus();
  }

  /**
   * Takes a waiting message back into the composer, or says that it is too late.
   * @param {Entry} entry
   */
  async withdraw(entry) {
    const { target } = entry.command;
    const place = { roomId: this.#roomId, slot: target ? `edit ${target}` : "", target };
    const giveBack = (/** @type {Entry} */ { command, files }) =>
      this.#drafts.giveBack(place, { text: "", ...command, files });
    if (!(await this.#session.outbox.discard(entry, giveBack))) toast(t("tooLate"));
  }

  get #draft() {
    return this.#drafts.current(this.#roomId);
  }

  get #problem() {
    const { trouble } = this.#drafts;
    if (this.#state.refusedAsFull && this.#session.outbox.isFull(this.#roomId))
      return t("full", { count: MOST_WAITING });
    return problems.get(this.#roomId) ?? (trouble ? t("notStored", { reason: errorText(trouble) }) : "");
  }

  /** @param {string} problem */
  #complain(problem) {
    problems.set(this.#roomId, problem);
  }

  /** @param {Partial<Draft>} change */
  #change(change) {
    void this.#drafts.change(this.#draft, change);
  }

  #row() {
    const input = this.#input;
    const attach = attachButtons(this.#take);
    const sensitive = iconButton("hidden", t("sensitive"), () => this.#change({ sensitive: !this.#draft.sensitive }));
    sensitive.setAttribute("role", "switch");
    const submit = h("button", { class: "icon-button send" });
    // Pressing Send must not take the focus, or a phone would put its keyboard away.
    submit.addEventListener("mousedown", (event) => event.preventDefault());
    live(submit, () => {
      const editing = pick(() => this.#draft.target);
      submit.ariaLabel = submit.title = editing ? common("save") : t("send");
      return icon(editing ? "check" : "send");
    });
    const field = h("div", { class: "composer-field" }, input, sensitive);
    return follow(h("div", { class: "composer-row" }, attach, field, submit), () => {
      const draft = this.#draft;
      sensitive.ariaChecked = String(Boolean(draft.sensitive));
      sensitive.hidden = attach.hidden = Boolean(draft.target);
      input.placeholder = t(draft.files.length > 0 ? "caption" : "message");
      if (input.value !== draft.text) {
        input.value = draft.text;
        this.#mentions.close();
      }
      // The first drawing comes before the composer is in the page, where it can be measured.
      queueMicrotask(() => fit(input, field));
    });
  }

  #drawContext() {
    const { app, timeline } = this.#conversation;
    const context = pick(() => {
      const { slot, target, replyTo } = this.#draft;
      const about = slot ? target : replyTo;
      const quoted = about ? timeline.scrollback.quoted(about) : undefined;
      const name = isolate(quoted ? byline(app.store, quoted) : "…");
      return (
        (slot || replyTo) && { title: slot ? t("editing") : t("replying", { name }), text: quoted && summary(quoted) }
      );
    });
    if (!context) return null;
    const quote = h(
      "div",
      { class: "quote grow" },
      h("strong", { class: "clip" }, context.title),
      h("span", { class: "clip", dir: "auto" }, context.text),
    );
    return [quote, iconButton("close", common("cancel"), () => this.#cancel())];
  }

  /** @type {import("./sources.js").Take} */
  #take = (given, known) => {
    const files = [...given];
    if (files.length === 0) return;
    const { slot, target } = this.#draft;
    void addFiles(this.#session, { roomId: this.#roomId, slot: target ? "" : slot }, files, known);
    if (target) this.#complain(t("keptForNext", { names: namesOf(files) }));
  };

  #onInput() {
    const text = this.#input.value;
    this.#change({ text });
    if (this.#draft.slot || !text || performance.now() - this.#typedAt < TYPING_EVERY) return;
    this.#typedAt = performance.now();
    this.#session.connection.send({ type: "typing", roomId: this.#roomId });
  }

  #cancel() {
    problems.delete(this.#roomId);
    if (this.#draft.slot) void this.#drafts.discard(this.#draft);
    else this.#change({ replyTo: undefined, opened: 0 });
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
    } else if (event.key === "ArrowUp" && plain && !this.#input.value && !this.#draft.slot) {
      event.preventDefault();
      this.#conversation.timeline.focus();
    }
  }

  /** Waits for the files that are being added. It is false if the person should look at them first. */
  async #filesAreReady() {
    const said = problems.get(this.#roomId);
    while (adding.has(this.#roomId)) await adding.get(this.#roomId);
    if (problems.get(this.#roomId) !== said) return false;
    const uncleanable = this.#draft.files.filter((file) => file.uncleanable);
    return uncleanable.length === 0 || confirmUnchanged(uncleanable);
  }

  async #send() {
    if (this.#preparing) return;
    if (adding.has(this.#roomId) || this.#draft.files.length > 0) {
      this.#preparing = true;
      if (!(await this.#filesAreReady().finally(() => (this.#preparing = false)))) return;
    }
    const { timeline } = this.#conversation;
    const { outbox } = this.#session;
    const draft = this.#draft;
    const { target, replyTo, files } = draft;
    const original = target ? timeline.scrollback.quoted(target) : undefined;
    const text = draft.text.replace(/^\s*\n/, "").trimEnd();
    if (!text && files.length === 0 && !original?.attachments?.length) return;
    if (!draft.refused && text === original?.text) return this.#cancel();
    const count = [...text].length;
    if (count > MOST_CHARACTERS) return this.#complain(t("tooLong", { count, most: MOST_CHARACTERS }));
    if (files.length > MOST_ATTACHMENTS) return this.#complain(t("tooMany", { most: MOST_ATTACHMENTS }));
    this.#state.refusedAsFull = outbox.isFull(this.#roomId);
    if (this.#state.refusedAsFull) return;

    /** @type {import("../state/outbox.js").Command} */
    const command = target
      ? { type: "edit", target, text }
      : { type: "send", text, replyTo, sensitive: draft.sensitive || undefined };
    problems.delete(this.#roomId);
    this.#typedAt = -Infinity;
    try {
      const queued = await this.#drafts.send(draft, () => outbox.add(this.#roomId, command, { draft }));
      if (!queued) this.#state.refusedAsFull = true;
      else if (!target) timeline.answered();
    } catch (error) {
      this.#complain(t("notStored", { reason: errorText(error) }));
    }
  }
}

/**
 * @param {HTMLTextAreaElement} input
 * @param {HTMLElement} field keeps its height while the text is measured, or the timeline would lose its place
 */
function fit(input, field) {
  field.style.minHeight = `${field.offsetHeight}px`;
  input.style.height = "";
  if (input.value) input.style.height = `${input.scrollHeight}px`;
  field.style.minHeight = "";
}
