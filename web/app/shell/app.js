// The signed-in app: the room list beside the open room, and the address that says which.

import { Conversation } from "../conversation/index.js";
import { spoken } from "../conversation/summary.js";
import { greet, noteExpiry } from "../entry/arrival.js";
import "../i18n/reasons.js";
import { path, root } from "../net/http.js";
import { closeRoomNotifications, showNotice, startPush, stopPush } from "../push/index.js";
import { forgetAccount, isLeaving, rememberedAccount } from "../state/account.js";
import { pick, untracked, update, watch } from "../state/observe.js";
import { button, confirmDialog, fill, h, report, toast } from "../ui/dom.js";
import { go, leave, place, topOverlay } from "../ui/history.js";
import { lazy } from "../ui/lazy.js";
import { live } from "../ui/live.js";
import { followKeyboard } from "../ui/viewport.js";
import { showUnread } from "./badge.js";
import { Sidebar } from "./sidebar.js";
import { t } from "./strings.js";

/** @typedef {import("../net/types.js").RoomEvent} RoomEvent */

export class App {
  /** @type {Conversation | undefined} */
  #conversation;
  #ended = false;
  #sidebar;
  #main = h("main", { class: "main" });
  #announcer = h("div", { class: "visually-hidden", role: "log", "aria-live": "polite" });
  #welcome = h("div", { class: "welcome" });

  /** @param {import("../state/session.js").Session} session */
  constructor(session) {
    this.session = session;
    this.store = session.store;
    this.outbox = session.outbox;
    /** What the settings and push modules are given. */
    this.context = {
      session,
      store: session.store,
      get me() {
        return session.me;
      },
      rooms: () => this.store.rooms,
      people: () => this.store.people,
      signOut: () => this.#signOut().catch(report),
      onMeChanged: (/** @type {import("../net/types.js").Me} */ me) => session.setMe(me),
      openRoom: (/** @type {string | null} */ roomId) => this.#openNotified(roomId),
    };
    this.#sidebar = new Sidebar(this);
  }

  start() {
    const { store, connection } = this.session;
    const banner = live(
      h("p", { class: "banner", role: "status" }),
      () => connection.state === "offline" && t("offline"),
    );
    const element = h("div", { class: "app" }, banner, this.#sidebar.element, this.#main, this.#announcer);
    live(this.#welcome, () => this.#greeting());
    document.body.prepend(element);
    followKeyboard();

    watch(() => (element.dataset.connection = connection.state));
    watch(() => this.#correctAddress());
    watch(() => {
      const roomId = pick(() => this.#addressed()?.roomId);
      element.dataset.view = roomId ? "room" : "list";
      untracked(() => this.#show(roomId));
    });
    watch(() => store.listed && void showUnread(pick(() => store.list.unread)));
    store.arrived.on((message) => this.#announce(message));
    connection.changed.on(() => connection.state === "ended" && this.#end());
    const stopWaiting = connection.changed.on(() => {
      if (connection.state !== "online") return;
      stopWaiting();
      this.#welcomed();
    });
    document.addEventListener("keydown", (event) => this.#shortcut(event));
    // A file dropped beside the conversation would otherwise replace the page.
    for (const type of /** @type {const} */ (["dragover", "drop"])) {
      addEventListener(type, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
    }
    this.#receiveShare().catch(() => {});
  }

  /** What another app shared waits in a cache, through signing in if need be. */
  async #receiveShare() {
    if (!(await globalThis.caches?.has(`hagaki-share ${root.href}`))) return;
    await lazy(
      () => import("../composer/share.js"),
      (module) => module.receiveShare(this),
    );
  }

  /** Starts what must wait until the server has said whose cookie this is. */
  #welcomed() {
    startPush(this.context);
    void greet(this);
  }

  /**
   * Shows a room, or the list alone, and closes every overlay.
   * @param {string} [roomId]
   * @param {import("../conversation/timeline.js").Target} [target] a message to jump to
   */
  open(roomId, target) {
    go(roomId ? path`rooms/${roomId}` : "");
    // The room is opened here and now, since drawing it first would mark its first unread messages as read.
    this.#show(this.#addressed()?.roomId);
    if (target) this.#conversation?.timeline.jumpTo(target);
    update();
    if (!roomId) this.#sidebar.focus();
    else if (!target) this.#conversation?.focus();
  }

  /** @param {(settings: typeof import("../settings/index.js")) => unknown} show */
  settings(show) {
    void lazy(() => import("../settings/index.js"), show);
  }

  newConversation() {
    void lazy(
      () => import("../rooms/create.js"),
      (module) => module.openNewConversation(this),
    );
  }

  /**
   * A notification may be ahead of a page that has just woken up.
   * @param {string | null} roomId null for the newest unread room
   */
  async #openNotified(roomId) {
    if (!roomId || !this.store.room(roomId)) await this.store.refresh(roomId ?? undefined);
    if (roomId) this.open(roomId);
    else go("#unread");
  }

  /** The room that the address names: null if it is not this person's, and undefined if none or not yet known. */
  #addressed() {
    const roomId = addressedId();
    return roomId ? this.store.list.find(roomId) : undefined;
  }

  /** Resolves a notification's "#unread", and leaves the address of a room that has gone. */
  #correctAddress() {
    const { store } = this;
    if (new URL(place.href).hash === "#unread" && store.listed) {
      const unread = store.rooms.find((room) => room.unread > 0);
      go(unread ? path`rooms/${unread.roomId}` : "", { replace: true });
    } else if (this.#addressed() === null) {
      // A room that was in the list leaves a notice of its own.
      if (!store.list.departures.some(({ roomId }) => roomId === addressedId())) toast(t("roomGone"));
      go("", { replace: true });
    }
  }

  /** @param {string | undefined} roomId */
  #show(roomId) {
    if (roomId === this.#conversation?.roomId && this.#main.firstChild) return;
    this.#conversation?.close();
    this.store.openId = roomId;
    this.#conversation = roomId ? new Conversation(this, roomId) : undefined;
    fill(this.#main, this.#conversation?.element ?? this.#welcome);
    fill(this.#announcer);
    if (roomId) void closeRoomNotifications(roomId);
  }

  #greeting() {
    const first = pick(() => this.store.listed && this.store.rooms.length === 0);
    return [
      h("div", { class: "welcome-card", "aria-hidden": "true" }),
      h("p", null, t(first ? "noRooms" : "choose")),
      first && button(t("start"), () => this.newConversation(), "primary"),
    ];
  }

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
    if (topOverlay()) return;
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
    if (this.session.hasUnsent() && !(await confirmDialog(warning))) return;
    await this.session.signOut();
    await this.#end();
  }

  /** Whichever tab is first to finish makes the others reload, so each does all of it. */
  async #end() {
    if (this.#ended) return;
    this.#ended = true;
    const chosen = isLeaving();
    if (!chosen && rememberedAccount()) noteExpiry();
    // Another tab may have deleted the database already.
    await Promise.allSettled([this.session.close(), stopPush()]);
    forgetAccount();
    await leave(chosen ? "" : undefined);
  }
}

function addressedId() {
  const segment = new URL(place.href).pathname.slice(root.pathname.length).match(/^rooms\/([\w-]+)/);
  return segment?.[1];
}
