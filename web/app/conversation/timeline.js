// The open room's messages: which part is on screen, what is loaded next, and what counts as read.

import { errorText, t as common } from "../i18n/common.js";
import { closeRoomNotifications } from "../push/index.js";
import { badgeCount } from "../rooms/people.js";
import { batched } from "../state/channel.js";
import { Scrollback } from "../state/scrollback.js";
import { button, h, iconButton, report } from "../ui/dom.js";
import { attentive, moveFocus } from "../ui/input.js";
import { keyedList, slot } from "../ui/redraw.js";
import { dayName, daysAgo } from "../ui/time.js";
import { messageView } from "./message.js";
import { layOut } from "./rows.js";
import { Scroller } from "./scroller.js";
import { t } from "./strings.js";
import { memberChange } from "./summary.js";

/** @typedef {import("./rows.js").Row} Row */
/** @typedef {import("../net/types.js").Room} Room */

/** The next page is asked for while this many pixels of the present one remain. */
const AHEAD = 1200;
const NEAR_END = 240;

export class Timeline {
  #conversation;
  #store;
  #log;
  #head = h("div", { class: "timeline-edge" });
  #foot = h("div", { class: "timeline-edge" });
  #list = h("ol", { class: "messages" });
  #viewport = h(
    "div",
    { class: "timeline", role: "region", "aria-label": t("history"), tabindex: 0 },
    this.#head,
    this.#list,
    this.#foot,
  );
  #scroller = new Scroller(this.#viewport, this.#list);
  #latest = iconButton("down", t("latest"), () => this.showLatest());
  element = h("div", { class: "timeline-frame" }, this.#viewport, this.#latest);

  #unreadAfter = Infinity;
  #allRead = true;
  /** Whether the reader has been put at the first unread message since the room last caught up. */
  #placed = false;
  #moving = false;
  #loading = false;
  #trouble = "";
  /** @type {number | undefined} a jump that waits for the room's first page */
  #awaited;

  /** @param {import("./index.js").Conversation} conversation */
  constructor(conversation) {
    this.#conversation = conversation;
    this.#store = conversation.app.store;
    this.#log = this.#store.log(conversation.roomId);
    this.scrollback = new Scrollback(this.#log);
    this.scrollback.changed.on(conversation.app.redraw);
    this.#latest.classList.add("latest");
    this.#viewport.addEventListener(
      "scroll",
      batched(() => this.#viewport.isConnected && this.#follow(), 50),
    );
    this.#viewport.addEventListener("keydown", (event) => this.#onKey(event));
  }

  close() {
    this.scrollback.close();
    this.#scroller.close();
  }

  /** @param {Room} room */
  draw(room) {
    const { live } = this.#log;
    const watching = live && this.#placed && this.#scroller.pinned && attentive();
    if (room.unread > 0 && this.#allRead && !watching) this.#unreadAfter = room.readSeq;
    this.#allRead = room.unread === 0;
    if (!live) this.#placed = false;
    else if (!this.#placed && this.#store.listed) this.#place(room);
    this.#drawRows();
    this.#follow();
  }

  showLatest() {
    if (this.scrollback.newer) this.scrollback.showLatest();
    this.#drawRows();
    this.#scroller.toEnd();
    this.#follow();
  }

  /** Writing an answer says that what came before has been seen. */
  answered() {
    this.#unreadAfter = Infinity;
    this.showLatest();
  }

  /** @param {number} seq */
  jumpTo(seq) {
    this.#awaited = this.#log.epoch ? undefined : seq;
    if (this.#awaited) return;
    void this.#move(seq, () => {
      /** @type {HTMLElement | null} */
      const row = this.#list.querySelector(`[data-seq="${seq}"]`);
      if (!row) return;
      this.#scroller.reveal(row, 0.3);
      this.#list.querySelector(".found")?.classList.remove("found");
      row.classList.add("found");
      row.querySelector(/** @type {"button"} */ (".actions"))?.focus({ preventScroll: true });
    });
  }

  /** @param {Room} room */
  #place(room) {
    this.#placed = true;
    this.#trouble = "";
    for (const image of this.#list.querySelectorAll("img")) if (image.complete && !image.naturalWidth) image.src += "";
    if (this.#awaited) return this.jumpTo(this.#awaited);
    if (room.unread === 0 || this.#moving || !this.#scroller.pinned) return;
    this.#unreadAfter = room.readSeq;
    void this.#move(room.readSeq + 1, () => {
      const marker = this.#list.querySelector(".unread");
      if (marker) this.#scroller.reveal(marker, 0.15);
    });
  }

  /**
   * Nothing counts as read on the way.
   * @param {number} seq
   * @param {() => void} arrive
   */
  async #move(seq, arrive) {
    this.#moving = true;
    await this.scrollback.reach(seq).catch(report);
    this.#drawRows();
    arrive();
    this.#moving = false;
    this.#follow();
  }

  #drawRows() {
    const { scrollback } = this;
    const pending = this.#conversation.app.outbox.pending(this.#log);
    const rows = layOut(scrollback, pending, this.#log, this.#store.me.actorId, this.#unreadAfter);
    this.#scroller.preserve(() => {
      const start = rows.length === 0 ? t("empty") : "";
      this.#showHead({
        trouble: scrollback.older ? this.#trouble : "",
        text: scrollback.older || !this.#log.epoch ? common("loading") : start,
      });
      this.#showRows(rows);
      this.#showFoot({
        trouble: scrollback.newer ? this.#trouble : "",
        text: scrollback.newer ? common("loading") : "",
      });
    }, !scrollback.newer);
    // Tab stops at the last message only; the arrow keys reach the others.
    this.#actions().forEach((button, index, all) => (button.tabIndex = index === all.length - 1 ? 0 : -1));
  }

  #actions() {
    return [...this.#list.querySelectorAll(/** @type {"button"} */ (".actions"))];
  }

  /** @param {{trouble: string, text: string}} edge */
  #edge = ({ trouble, text }) => {
    const again = () => {
      this.#trouble = "";
      this.#follow();
    };
    return trouble ? [trouble, button(common("retry"), again, "small")] : text;
  };

  #showHead = slot(this.#head, this.#edge);
  #showFoot = slot(this.#foot, this.#edge);

  #showRows = keyedList(this.#list, (/** @type {Row} */ row) => {
    if (row.kind === "message") return /** @type {any} */ (messageView(this.#conversation, row));
    const element = h("li", { class: row.kind, "data-seq": row.kind === "member" && row.message.seq });
    if (row.kind === "unread") return { element: h("li", { class: "unread" }, t("unread")) };
    const show = slot(element, () =>
      h("span", null, row.kind === "day" ? dayName(row.message.time) : memberChange(this.#store, row.message)),
    );
    const { time, actorId, subject = "" } = row.message;
    return { element, update: () => show([daysAgo(time), this.#store.nameOf(actorId), this.#store.nameOf(subject)]) };
  });

  /** Does what the scroll position calls for. */
  #follow() {
    const { scrollback } = this;
    const scroller = this.#scroller;
    const room = this.#store.room(this.#log.roomId);
    scrollback.following = scroller.pinned;
    if (!room || this.#moving || !this.#viewport.isConnected) return;
    if (this.#placed && attentive()) this.#markRead(room);
    this.#latest.hidden = !scrollback.newer && scroller.below < NEAR_END && (scroller.pinned || room.unread === 0);
    this.#latest.dataset.unread = room.unread > 0 ? badgeCount(room.unread) : "";
    if (scrollback.older && scroller.above < AHEAD) void this.#load(() => scrollback.loadOlder());
    else if (scrollback.newer && scroller.below < AHEAD) void this.#load(() => scrollback.loadNewer());
  }

  /** @param {Room} room */
  #markRead(room) {
    if (room.unread === 0) return;
    const seen = Math.max(0, ...this.#scroller.visible().map((row) => Number(row.dataset.seq)));
    this.#store.markRead(room.roomId, seen);
    if (room.unread > 0) return;
    this.#allRead = true;
    void closeRoomNotifications(room.roomId);
  }

  /** @param {() => Promise<void>} load */
  async #load(load) {
    if (this.#loading || this.#trouble) return;
    this.#loading = true;
    await load().catch((error) => (this.#trouble = errorText(error)));
    this.#loading = false;
    this.#drawRows();
    this.#follow();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.key === "Escape") return this.#conversation.composer.focus();
    const buttons = this.#actions();
    const row = /** @type {HTMLElement} */ (event.target).closest(".message");
    if (row)
      return moveFocus(
        event,
        buttons,
        buttons.findIndex((one) => row.contains(one)),
      );
    if (event.altKey || (event.key !== "ArrowUp" && event.key !== "ArrowDown")) return;
    event.preventDefault();
    this.focus();
  }

  /** Goes to the lowest message on screen. */
  focus() {
    const lowest = this.#scroller.visible().findLast((row) => row.matches(".message"));
    lowest?.querySelector(/** @type {"button"} */ (".actions"))?.focus();
  }
}
