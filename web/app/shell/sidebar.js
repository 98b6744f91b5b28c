// The room list, with search above it and the person's own corner below.

import { byline, summary } from "../conversation/summary.js";
import { isolate } from "../i18n/index.js";
import { path } from "../net/http.js";
import { mutedMark, silenceNote } from "../push/silence.js";
import { badgeCount, personAvatar, roomAvatar } from "../rooms/people.js";
import { pick } from "../state/observe.js";
import { button, h, icon, iconButton } from "../ui/dom.js";
import { moveFocus } from "../ui/input.js";
import { follow, live, liveList } from "../ui/live.js";
import { brief } from "../ui/time.js";
import { Search } from "./search.js";
import { t } from "./strings.js";
import { openUnsent, stranded } from "./unsent.js";

/** @typedef {import("../net/types.js").Room} Room */
/** @typedef {import("./app.js").App} App */

export class Sidebar {
  #app;
  /** @type {string | undefined} */
  #lastOpen;

  /** @param {App} app */
  constructor(app) {
    const { store } = app;
    this.#app = app;
    this.search = new Search(app);
    const openSettings = () => app.settings((settings) => settings.openSettings(app.context));
    const onkeydown = (/** @type {KeyboardEvent} */ event) => moveFocus(event, this.#links());
    const rooms = h("div", null, this.#notes(), this.#rooms(), this.#below());
    follow(rooms, () => (rooms.hidden = Boolean(this.search.query)));
    follow(rooms, () => (this.#lastOpen = store.openId ?? this.#lastOpen));
    const name = live(h("bdi", { class: "clip" }), () => store.me.displayName);
    this.element = h(
      "nav",
      { class: "sidebar", "aria-label": t("rooms") },
      h(
        "header",
        { class: "bar" },
        h("img", { src: "icons/icon.svg", alt: "", width: 30, height: 30 }),
        h("h1", { class: "grow" }, "Hagaki"),
        iconButton("plus", t("new"), () => app.newConversation()),
      ),
      this.search.field,
      h("div", { class: "sidebar-body", onkeydown }, rooms, this.search.results),
      // It comes after the list is drawn, so above the rooms it would move them under a finger.
      silenceNote(app.context),
      h(
        "footer",
        { class: "bar" },
        h("span", { class: "row grow" }, personAvatar(store, store.me.actorId), name),
        iconButton("settings", t("settings"), openSettings),
      ),
    );
  }

  /** Gives the focus back to the room that was just left. */
  focus() {
    this.#links()
      .find((link) => link.dataset.room === this.#lastOpen)
      ?.focus();
  }

  #links() {
    return [...this.element.querySelectorAll("a")].filter((link) => link.offsetParent);
  }

  /** What stays above the rooms until it is dealt with. */
  #notes() {
    const { store } = this.#app;
    const departures = liveList(
      h("div", { role: "status", "aria-atomic": "false" }),
      () => store.notices,
      (notice) => departureNote(store, notice),
      (notice) => notice.roomId,
    );
    return h("div", null, departures);
  }

  #rooms() {
    return liveList(
      h("ul", { class: "rooms" }),
      () => this.#app.store.rooms,
      (room) => roomLine(this.#app, room),
      (room) => room.roomId,
    );
  }

  #below() {
    const app = this.#app;
    const { list } = app.store;
    return live(h("div", { class: "sidebar-notes" }), () => {
      const count = pick(() => stranded(app).length);
      const more = button(t("more"), () => list.loadMore(), "small");
      more.dataset.key = "more";
      return [
        pick(() => list.listed && list.all.length === 0) && h("p", { class: "hint" }, t("emptyList")),
        list.next && more,
        count > 0 && button(t("stranded", { count }), () => openUnsent(app), "danger small"),
      ];
    });
  }
}

/**
 * @param {import("../state/store.js").Store} store
 * @param {() => import("../state/rooms.js").Departure} notice
 */
function departureNote(store, notice) {
  const words = live(h("p", { class: "grow" }), () => {
    const { name, reason, by } = notice();
    const known = by && (reason === "removed" || reason === "deleted");
    return t(known ? reason : "departed", { room: isolate(name), name: isolate(store.nameOf(by ?? "")) });
  });
  const dismiss = iconButton("close", t("dismiss"), () => store.list.dismiss(notice().roomId));
  return h("div", { class: "lasting row" }, words, dismiss);
}

/**
 * @param {App} app
 * @param {() => Room} room
 */
function roomLine(app, room) {
  const { store, outbox } = app;
  const { roomId } = room();
  const onclick = (/** @type {MouseEvent} */ event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    app.open(roomId);
  };
  const words = live(h("span", { class: "clip grow" }), () =>
    store.log(roomId).typing.size > 0 ? t("typing") : preview(store, room()),
  );
  const signs = live(h("span", { class: "row" }), () => {
    const refusals = pick(() =>
      outbox.entries.filter((one) => one.roomId === roomId).map((one) => Boolean(one.refusal)),
    );
    const refused = refusals.includes(true);
    const flag = { class: refused ? "error" : "hint", role: "img", "aria-label": t("unsent") };
    const { unread } = room();
    const count = badgeCount(unread);
    return [
      mutedMark(room()),
      refusals.length > 0 && h("span", flag, icon(refused ? "alert" : "clock")),
      unread > 0 && h("span", { class: "badge", role: "img", "aria-label": t("unread", { count }) }, count),
    ];
  });
  const link = h(
    "a",
    { class: "room", href: path`rooms/${roomId}`, "data-room": roomId, onclick },
    roomAvatar(store, roomId),
    h(
      "span",
      { class: "room-name clip" },
      live(h("bdi"), () => room().name),
    ),
    live(h("span", { class: "room-time" }), () => {
      const { last } = room();
      return last && brief(store.author(last).time);
    }),
    h("span", { class: "room-last row" }, words, signs),
  );
  follow(link, () => (link.ariaCurrent = store.openId === roomId ? "page" : null));
  return h("li", null, link);
}

/**
 * @param {import("../state/store.js").Store} store
 * @param {Room} room
 */
function preview(store, { last, direct }) {
  if (!last) return "";
  const byPerson = store.author(last).kind === "person";
  const own = byPerson && last.actorId === store.me.actorId;
  const sender = own ? t("you") : !(direct && byPerson) && isolate(byline(store, last));
  const words = last.sensitive && !last.deleted ? t("sensitive") : summary(last);
  return [sender, isolate(words)].filter(Boolean).join(": ");
}
