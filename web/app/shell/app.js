// The signed-in app: the room list beside the open room, and the address that says which.

import { Conversation } from "../conversation/index.js";
import { spoken } from "../conversation/summary.js";
import { noteExpiry } from "../entry/index.js";
import { path, root } from "../net/http.js";
import { closeRoomNotifications, showNotice, startPush, stopPush } from "../push/index.js";
import { openNewConversation } from "../rooms/create.js";
import { forgetAccount, isLeaving, rememberedAccount } from "../state/account.js";
import { batched } from "../state/channel.js";
import { button, confirmDialog, fill, h, report, toast } from "../ui/dom.js";
import { slot } from "../ui/redraw.js";
import { Sidebar } from "./sidebar.js";
import { t } from "./strings.js";

/** @typedef {import("../net/types.js").RoomEvent} RoomEvent */

export class App {
  /** @type {Conversation | undefined} */
  #conversation;
  /** @type {number | undefined} the message to show once the room is open */
  #target;
  #ended = false;
  #sidebar;
  #main = h("main", { class: "main" });
  #banner = h("p", { class: "banner", role: "status" });
  #announcer = h("div", { class: "visually-hidden", role: "log", "aria-live": "polite" });
  #welcome = h("div", { class: "welcome" });
  #element = h("div", { class: "app" });

  /** @param {import("../state/session.js").Session} session */
  constructor(session) {
    this.session = session;
    this.store = session.store;
    this.outbox = session.outbox;
    /** What the settings and push modules are given. */
    this.context = {
      me: session.me,
      rooms: () => this.store.rooms,
      people: () => this.store.people,
      signOut: () => this.#signOut().catch(report),
      onMeChanged: (/** @type {import("../net/types.js").Me} */ me) => session.setMe(me),
      openRoom: (/** @type {string | null} */ roomId) => this.#openNotified(roomId),
    };
    this.#sidebar = new Sidebar(this);
  }

  start() {
    const { store, outbox, connection } = this.session;
    this.#main.append(this.#welcome);
    fill(this.#element, this.#banner, this.#sidebar.element, this.#main, this.#announcer);
    document.body.prepend(this.#element);

    store.changed.on(this.redraw);
    outbox.changed.on(this.redraw);
    store.arrived.on((message) => this.#announce(message));
    connection.changed.on(() => connection.state === "ended" && this.#end());
    // Until it is online, the app cannot know whose cookie the push calls would carry.
    const stopWaiting = connection.changed.on(() => {
      if (connection.state !== "online") return;
      stopWaiting();
      startPush(this.context);
    });
    for (const type of ["popstate", "focus"]) addEventListener(type, this.redraw);
    document.addEventListener("visibilitychange", this.redraw);
    document.addEventListener("keydown", (event) => this.#shortcut(event));
    // A file dropped beside the conversation would otherwise replace the page.
    for (const type of /** @type {const} */ (["dragover", "drop"])) {
      addEventListener(type, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
    }
    // "Today" ends, and a page in a frame is not told when the one around it gains the focus.
    setInterval(this.redraw, 5000);
    this.#draw();
  }

  redraw = batched(() => this.#draw());

  /**
   * Shows a room, or the list alone.
   * @param {string} [roomId]
   * @param {number} [seq] a message to jump to
   */
  open(roomId, seq) {
    this.#target = seq;
    this.#go(roomId ? path`rooms/${roomId}` : "");
    if (!roomId) this.#sidebar.focus();
    else if (!seq) this.#conversation?.focus();
  }

  /**
   * Opens one of the screens that are loaded on demand.
   * @param {(settings: typeof import("../settings/index.js")) => unknown} show
   */
  settings(show) {
    import("../settings/index.js").then(show).catch(report);
  }

  /**
   * A notification may be ahead of a page that has just woken up.
   * @param {string | null} roomId null for the newest unread room
   */
  async #openNotified(roomId) {
    if (!roomId || !this.store.room(roomId)) await this.store.refresh();
    if (roomId) this.open(roomId);
    else this.#go("#unread");
  }

  /** @param {string} address */
  #go(address) {
    const url = new URL(address, root);
    if (url.href !== location.href) history.pushState(null, "", url);
    this.#draw();
  }

  /** The room that the address names, once a notification's "#unread" has been resolved. */
  #addressed() {
    const { store } = this;
    if (location.hash === "#unread" && store.listed) {
      const unread = store.rooms.find((room) => room.unread > 0);
      history.replaceState(null, "", new URL(unread ? path`rooms/${unread.roomId}` : "", root));
    }
    const segment = location.pathname.slice(root.pathname.length).match(/^rooms\/(.+)/)?.[1];
    const room = store.rooms.find(({ roomId }) => encodeURIComponent(roomId) === segment);
    if (segment && !room && store.listed) {
      history.replaceState(null, "", root);
      toast(t("roomGone"));
    }
    return room;
  }

  #draw() {
    const { store, connection } = this.session;
    const room = this.#addressed();
    this.#element.dataset.view = room ? "room" : "list";
    this.#element.dataset.connection = connection.state;
    this.#showBanner(connection.state === "offline");
    this.#showWelcome(store.listed && store.rooms.length === 0);
    if (room?.roomId !== this.#conversation?.roomId) this.#show(room);
    if (this.#target) this.#conversation?.jumpTo(this.#target);
    this.#target = undefined;
    if (room) this.#conversation?.draw(room);
    this.#sidebar.draw(room?.roomId);
    const unread = store.rooms.reduce((sum, one) => sum + one.unread, 0);
    document.title = unread > 0 ? `(${unread}) Hagaki` : "Hagaki";
  }

  /** @param {import("../net/types.js").Room | undefined} room */
  #show(room) {
    this.#conversation?.close();
    this.store.setOpen(room?.roomId);
    this.#conversation = room && new Conversation(this, room.roomId);
    fill(this.#main, this.#conversation?.element ?? this.#welcome);
    fill(this.#announcer);
    if (room) void closeRoomNotifications(room.roomId);
  }

  #showBanner = slot(this.#banner, (/** @type {boolean} */ offline) => offline && t("offline"));

  #showWelcome = slot(this.#welcome, (/** @type {boolean} */ first) => [
    h("div", { class: "welcome-card", "aria-hidden": "true" }),
    h("p", null, t(first ? "noRooms" : "choose")),
    first && button(t("start"), () => openNewConversation(this), "primary"),
  ]);

  /** @param {RoomEvent} message */
  #announce(message) {
    if (message.roomId !== this.#conversation?.roomId) {
      if (!document.hidden) void showNotice(this.context, message.messageId);
      return;
    }
    const line = h("p", null, spoken(this.store, message));
    this.#announcer.append(line);
    // A screen reader has taken it by then, and a message may yet be deleted.
    setTimeout(() => line.remove(), 3000);
  }

  /** @param {KeyboardEvent} event */
  #shortcut(event) {
    if (document.querySelector("dialog[open]")) return;
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (event.altKey && step) {
      const { rooms } = this.store;
      const next = rooms[rooms.findIndex((room) => room.roomId === this.#conversation?.roomId) + step];
      if (next) this.open(next.roomId);
    } else if ((event.ctrlKey || event.metaKey) && event.code === "KeyK") {
      if (!this.#sidebar.element.offsetParent) this.open();
      this.#sidebar.search.focus();
    } else {
      return;
    }
    event.preventDefault();
  }

  async #signOut() {
    const warning = { title: t("signOutTitle"), text: t("signOutText"), action: t("signOutAnyway") };
    if ((await this.session.hasUnsent()) && !(await confirmDialog(warning))) return;
    await this.session.signOut();
    await this.#end();
  }

  /** Whichever tab is first to finish makes the others reload, so each does all of it. */
  async #end() {
    if (this.#ended) return;
    this.#ended = true;
    if (isLeaving()) history.replaceState(null, "", root);
    else if (rememberedAccount()) noteExpiry();
    // Another tab may have deleted the database already.
    await Promise.allSettled([this.session.close(), stopPush()]);
    forgetAccount();
    location.reload();
  }
}
