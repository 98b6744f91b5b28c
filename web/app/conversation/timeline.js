// The open room's messages: which part is on screen, and what is loaded next.

import { errorText, t as common } from "../i18n/common.js";
import { badgeCount } from "../rooms/people.js";
import { afterUpdate, beforeUpdate, observable, update } from "../state/observe.js";
import { Scrollback } from "../state/scrollback.js";
import { button, h, icon, iconButton, report } from "../ui/dom.js";
import { moveFocus, onAttention } from "../ui/input.js";
import { follow, live, liveList } from "../ui/live.js";
import { dayName } from "../ui/time.js";
import { messageView } from "./message.js";
import { Reading } from "./reading.js";
import { layOut } from "./rows.js";
import { Scroller } from "./scroller.js";
import { t } from "./strings.js";
import { changeLine } from "./summary.js";

/** @typedef {import("./rows.js").Row} Row */
/** @typedef {import("../net/types.js").Room} Room */
/** @typedef {{seq: number, text?: string, matches?: import("./text.js").Range[]}} Target a message, or words in it */

/** The next page is asked for while this many pixels of the present one remain. */
const AHEAD = 1200;
const NEAR_END = 240;

export class Timeline {
  /** @type {Target | undefined} what was last jumped to */
  found;
  /** Why the next page did not come. */
  trouble = "";

  #conversation;
  #store;
  #log;
  #reading;
  #list = h("ol", { class: "messages" });
  #viewport = h("div", { class: "timeline", role: "region", "aria-label": t("history"), tabindex: 0 });
  #scroller = new Scroller(this.#viewport, this.#list);
  #latest = iconButton("down", t("latest"), () => this.#skipToLatest());
  #stops;

  /** Whether the person, and not what arrived, took the view past something unread. */
  #strayed = false;
  #moving = false;
  #loading = false;
  /** @type {Target | undefined} a jump that waits for the room's first page */
  #awaited;

  /** @param {import("./index.js").Conversation} conversation */
  constructor(conversation) {
    this.#conversation = conversation;
    this.#store = conversation.app.store;
    this.#log = this.#store.log(conversation.roomId);
    this.scrollback = new Scrollback(this.#log);
    this.#reading = new Reading(this.#store, this.scrollback);
    observable(this);
    this.#latest.classList.add("latest");
    this.element = h("div", { class: "timeline-frame" }, this.#viewport, this.#latest);
    this.#viewport.addEventListener("scroll", () => this.#settle(true));
    this.#viewport.addEventListener("keydown", (event) => this.#onKey(event));
    this.#stops = [
      beforeUpdate.on(() => this.#scroller.hold()),
      afterUpdate.on(() => {
        this.#scroller.restore(!this.scrollback.newer);
        this.#settle();
      }),
      onAttention(() => this.#settle()),
    ];
  }

  /** Draws the rows, which refer to the conversation, and so wait until that is whole. */
  start() {
    const { scrollback } = this;
    const edge = (/** @type {() => import("../ui/dom.js").Children} */ draw) =>
      live(h("div", { class: "timeline-edge" }), draw);
    this.#viewport.append(
      edge(() => (scrollback.older || !this.#log.epoch ? this.#comingPage() : this.#rows().length === 0 && t("empty"))),
      liveList(
        this.#list,
        () => this.#rows(),
        (row) => this.#rowView(row),
        (row) => row.key,
      ),
      edge(() => scrollback.newer && this.#comingPage()),
    );
    this.element.prepend(live(h("div", { class: "passed row" }), () => this.#reading.passed && this.#passedControls()));
    follow(this.#latest, () => {
      const unread = this.#room?.unread ?? 0;
      this.#latest.dataset.unread = unread > 0 ? badgeCount(unread) : "";
    });
    follow(this.element, () => this.#log.live && (this.trouble = ""));
  }

  close() {
    for (const stop of this.#stops) stop();
    this.scrollback.close();
    this.#scroller.close();
  }

  get #room() {
    return this.#store.room(this.#log.roomId);
  }

  #rows() {
    const pending = this.#conversation.app.outbox.pending(this.#log);
    return layOut(this.scrollback, pending, this.#log, this.#store.me.actorId, this.#reading.markerAfter);
  }

  /** @param {() => Row} row */
  #rowView(row) {
    const { kind, message } = row();
    if (kind === "message") return messageView(this.#conversation, /** @type {any} */ (row));
    if (kind === "unread") return h("li", { class: "unread" }, t("unread"));
    const words = live(h("span"), () =>
      kind === "day" ? dayName(this.#store.author(row().message).time) : changeLine(this.#store, row().message),
    );
    return h("li", { class: kind, "data-seq": kind === "change" && message.seq }, words);
  }

  #comingPage() {
    return this.trouble
      ? [this.trouble, button(common("retry"), () => (this.trouble = ""), "small")]
      : common("loading");
  }

  #passedControls() {
    const skip = () => this.#room && this.#reading.skip(this.#room);
    return [
      button([icon("up"), t("firstUnread")], () => this.#toFirstUnread(), "small"),
      iconButton("checks", t("markRead"), skip),
    ];
  }

  /** Shows the end of the room, where the person has just written. */
  answered() {
    if (this.#room?.unread === 0) this.#reading.markerAfter = Infinity;
    this.#toEnd();
  }

  #skipToLatest() {
    if (this.#room) this.#reading.skip(this.#room);
    this.#toEnd();
  }

  #toEnd() {
    this.#strayed = true;
    if (this.scrollback.newer) this.scrollback.showLatest();
    this.#moving = true;
    update();
    this.#moving = false;
    this.#scroller.toEnd();
    this.#settle(true);
  }

  /** @param {Target} target */
  jumpTo(target) {
    this.#awaited = this.#log.epoch ? undefined : target;
    if (this.#awaited) return;
    this.found = undefined;
    void this.#move(target.seq, () => {
      this.found = target;
      update();
      const row = this.#list.querySelector(`[data-seq="${target.seq}"]`);
      if (!row) return;
      this.#scroller.reveal(row.querySelector("mark") ?? row, 0.3);
      row.querySelector(/** @type {"button"} */ (".actions"))?.focus({ preventScroll: true });
    });
  }

  #toFirstUnread() {
    const readSeq = this.#room?.readSeq ?? 0;
    this.#reading.markerAfter = readSeq;
    void this.#move(readSeq + 1, () => {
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
    update();
    arrive();
    this.#moving = false;
    this.#settle(true);
  }

  /**
   * Does what the scroll position calls for.
   * @param {boolean} [scrolled] the view has moved, and not only its content
   */
  #settle(scrolled = false) {
    const { scrollback } = this;
    const scroller = this.#scroller;
    const room = this.#room;
    scrollback.following = scroller.pinned;
    if (!room || this.#moving || !this.#viewport.isConnected) return;
    if (this.#awaited && this.#log.epoch) return this.jumpTo(this.#awaited);
    const visible = scroller.visible();
    this.#setTabStop(visible);
    if (this.#log.live && this.#store.listed) {
      const seqs = visible.map((row) => Number(row.dataset.seq) || Infinity);
      this.#reading.look(room, seqs);
      const { passed } = this.#reading;
      // Following the end of the room stops where it would carry something unread off the screen.
      if (passed && scroller.pinned && !scrolled && !this.#strayed) return this.#toFirstUnread();
      this.#strayed = passed;
    }
    const unread = this.#room?.unread ?? 0;
    this.#latest.hidden = !scrollback.newer && scroller.below < NEAR_END && (scroller.pinned || unread === 0);
    if (scrollback.older && scroller.above < AHEAD) void this.#load(() => scrollback.loadOlder());
    else if (scrollback.newer && scroller.below < AHEAD) void this.#load(() => scrollback.loadNewer());
  }

  /** @param {() => Promise<void>} load */
  async #load(load) {
    if (this.#loading || this.trouble) return;
    this.#loading = true;
    await load().catch((error) => (this.trouble = errorText(error)));
    this.#loading = false;
    update();
    this.#settle();
  }

  #actions() {
    return [...this.#list.querySelectorAll(/** @type {"button"} */ (".actions"))];
  }

  /**
   * Tab stops at one message, which is on screen, so that it scrolls nothing. The arrow keys reach the others.
   * @param {HTMLElement[]} visible
   */
  #setTabStop(visible) {
    const lowest = visible.findLast((row) => row.matches(".message"))?.querySelector(".actions");
    const former = this.#list.querySelector('.actions[tabindex="0"]');
    if (!lowest || lowest === former) return;
    former?.setAttribute("tabindex", "-1");
    lowest.setAttribute("tabindex", "0");
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.key === "Escape") return this.#conversation.composer.focus();
    const buttons = this.#actions();
    const row = /** @type {HTMLElement} */ (event.target).closest(".message");
    const from = buttons.findIndex((one) => row?.contains(one));
    if (row) return moveFocus(event, buttons, from);
    if (event.altKey || (event.key !== "ArrowUp" && event.key !== "ArrowDown")) return;
    event.preventDefault();
    this.focus();
  }

  /** Goes to the lowest message on screen. */
  focus() {
    this.#list.querySelector(/** @type {"button"} */ ('.actions[tabindex="0"]'))?.focus();
  }
}
