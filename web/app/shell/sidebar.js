// The room list, with search above it and the person's own corner below.

import { summary } from "../conversation/summary.js";
import { isolate } from "../i18n/index.js";
import { path } from "../net/http.js";
import { openNewConversation } from "../rooms/create.js";
import { badgeCount, roomAvatar } from "../rooms/people.js";
import { avatar, button, h, icon, iconButton } from "../ui/dom.js";
import { moveFocus } from "../ui/input.js";
import { keyedList, slot } from "../ui/redraw.js";
import { brief } from "../ui/time.js";
import { Search } from "./search.js";
import { t } from "./strings.js";
import { openUnsent, strandedEntries } from "./unsent.js";

/** @typedef {import("../net/types.js").Room} Room */
/** @typedef {{key: string, room: Room, open: boolean}} Line */

export class Sidebar {
  #app;
  #list = h("ul", { class: "rooms" });
  #notes = h("div", { class: "sidebar-notes" });
  #me = h("span", { class: "row grow" });
  /** @type {string | undefined} */
  #lastOpen;

  /** @param {import("./app.js").App} app */
  constructor(app) {
    this.#app = app;
    this.search = new Search(app);
    const openSettings = () => app.settings((settings) => settings.openSettings(app.context));
    const onkeydown = (/** @type {KeyboardEvent} */ event) => moveFocus(event, this.#links());
    this.element = h(
      "nav",
      { class: "sidebar", "aria-label": t("rooms") },
      h(
        "header",
        { class: "bar" },
        h("img", { src: "icons/icon.svg", alt: "", width: 30, height: 30 }),
        h("h1", { class: "grow" }, "Hagaki"),
        iconButton("plus", t("new"), () => openNewConversation(app)),
      ),
      this.search.field,
      h("div", { class: "sidebar-body", onkeydown }, this.#list, this.#notes, this.search.results),
      h("footer", { class: "bar" }, this.#me, iconButton("settings", t("settings"), openSettings)),
    );
  }

  #links() {
    return [...this.element.querySelectorAll("a")].filter((link) => link.offsetParent);
  }

  /** Gives the focus back to the room that was just left. */
  focus() {
    this.#links()
      .find((link) => link.dataset.room === this.#lastOpen)
      ?.focus();
  }

  /** @param {string | undefined} openId */
  draw(openId) {
    const { store } = this.#app;
    this.#lastOpen = openId ?? this.#lastOpen;
    this.#list.hidden = this.#notes.hidden = this.search.active;
    this.#showRooms(store.rooms.map((room) => ({ key: room.roomId, room, open: room.roomId === openId })));
    this.#showNotes({ empty: store.listed && store.rooms.length === 0, stranded: strandedEntries(this.#app).length });
    this.#showMe(store.me);
  }

  #showRooms = keyedList(this.#list, (/** @type {Line} */ { key }) => roomLine(this.#app, key));

  #showNotes = slot(this.#notes, (/** @type {{empty: boolean, stranded: number}} */ { empty, stranded }) => [
    empty && h("p", { class: "hint" }, t("emptyList")),
    stranded > 0 && button(t("stranded", { count: stranded }), () => openUnsent(this.#app), "danger small"),
  ]);

  #showMe = slot(this.#me, (/** @type {import("../net/types.js").Me} */ me) => [
    avatar(me.actorId, me.displayName),
    h("bdi", { class: "clip" }, me.displayName),
  ]);
}

/**
 * @param {import("./app.js").App} app
 * @param {string} roomId
 */
function roomLine(app, roomId) {
  const { store, outbox } = app;
  const link = h("a", { class: "room", href: path`rooms/${roomId}`, "data-room": roomId });
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    app.open(roomId);
  });

  /** @param {Room} room */
  function describe(room) {
    const { last } = room;
    const entries = outbox.entries.filter((entry) => entry.roomId === roomId);
    const own = last?.actorId === store.me.actorId;
    const sender = last && (own ? t("you") : !room.direct && isolate(store.nameOf(last.actorId)));
    return {
      room: { roomId, name: room.name, peer: room.peer },
      time: last ? brief(last.time) : "",
      preview: last
        ? [sender, isolate(last.sensitive && !last.deleted ? t("sensitive") : summary(last))].filter(Boolean).join(": ")
        : "",
      typing: store.log(roomId).typing.size > 0,
      unread: room.unread,
      waiting: entries.length > 0,
      refused: entries.some((entry) => entry.refusal),
    };
  }

  const show = slot(link, (/** @type {ReturnType<typeof describe>} */ line) => {
    const count = badgeCount(line.unread);
    const flag = { class: line.refused ? "error" : "hint", role: "img", "aria-label": t("unsent") };
    return [
      roomAvatar(line.room),
      h("span", { class: "room-name clip" }, h("bdi", null, line.room.name)),
      h("span", { class: "room-time" }, line.time),
      h(
        "span",
        { class: "room-last row" },
        h("span", { class: "clip grow" }, line.typing ? t("typing") : line.preview),
        line.waiting && h("span", flag, icon(line.refused ? "alert" : "clock")),
        line.unread > 0 && h("span", { class: "badge", role: "img", "aria-label": t("unread", { count }) }, count),
      ),
    ];
  });
  return {
    element: h("li", null, link),
    /** @param {Line} line */
    update({ room, open }) {
      link.ariaCurrent = open ? "page" : null;
      show(describe(room));
    },
  };
}
