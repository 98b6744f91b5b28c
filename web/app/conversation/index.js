// The open room: its heading, its timeline and its composer.

import { Composer } from "../composer/index.js";
import { api, path } from "../net/http.js";
import { openGallery } from "../photos/gallery.js";
import { RoomDetails } from "../rooms/details.js";
import { roomAvatar } from "../rooms/people.js";
import { batched } from "../state/channel.js";
import { MOST_WAITING } from "../state/outbox.js";
import { h, iconButton, report, toast } from "../ui/dom.js";
import { isTouch } from "../ui/input.js";
import { slot } from "../ui/redraw.js";
import { t } from "./strings.js";
import { names } from "./summary.js";
import { Timeline } from "./timeline.js";

/** @typedef {import("../net/types.js").Room} Room */

export class Conversation {
  /** @type {import("../net/types.js").Member[]} */
  members = [];
  /** @type {RoomDetails | undefined} */
  #details;
  #heading = h("div", { class: "row grow heading" });
  #typing = h("p", { class: "typing clip" });
  #wasLive = false;
  #stop;

  /**
   * @param {import("../shell/app.js").App} app
   * @param {string} roomId
   */
  constructor(app, roomId) {
    this.app = app;
    this.roomId = roomId;
    this.timeline = new Timeline(this);
    this.composer = new Composer(this);
    const back = iconButton("back", t("back"), () => app.open());
    back.classList.add("back");
    const gallery = iconButton("image", t("gallery"), () => openGallery(this));
    const details = iconButton("more", t("details"), () => this.#openDetails());
    const header = h("header", { class: "bar" }, back, this.#heading, gallery, details);
    this.element = h(
      "div",
      { class: "conversation", "data-drop": t("drop") },
      header,
      this.timeline.element,
      this.#typing,
      this.composer.element,
    );
    this.composer.photos.acceptDrops(this.element);
    this.#stop = app.store.log(roomId).applied.on((event) => event.type === "member" && this.#loadMembers());
  }

  close() {
    this.#stop();
    this.timeline.close();
    this.#details?.dialog.close();
    // The browser's Back button leaves the room, and what was open over it goes too.
    for (const dialog of document.querySelectorAll(/** @type {"dialog"} */ (".menu, .viewer, .gallery")))
      dialog.close();
  }

  /** A phone's keyboard would cover what has just been opened. */
  focus() {
    if (!isTouch()) this.composer.focus();
  }

  /** @param {number} seq */
  jumpTo(seq) {
    this.timeline.jumpTo(seq);
  }

  /**
   * Queues a deletion or a reaction.
   * @param {import("../state/outbox.js").Command} command
   */
  async queue(command) {
    const fitted = await this.app.outbox.add(this.roomId, command).catch(report);
    if (fitted === false) toast(t("full", { count: MOST_WAITING }));
  }

  /** @param {Room} room */
  draw(room) {
    const { store } = this.app;
    const { live, present, typing } = store.log(this.roomId);
    if (live && !this.#wasLive) this.#loadMembers();
    this.#wasLive = live;
    this.element.classList.toggle("direct", room.direct);
    this.#showHeading({ roomId: room.roomId, name: room.name, peer: room.peer, about: this.#about(room, present) });
    const count = typing.size;
    this.#showTyping(count > 0 && t(count > 1 ? "typingMany" : "typing", { names: names(store, [...typing.keys()]) }));
    this.#details?.draw(this.members, present);
    this.composer.draw();
    this.timeline.draw(room);
  }

  /**
   * @param {Room} room
   * @param {string[]} present
   */
  #about({ peer }, present) {
    const { store } = this.app;
    if (peer) return present.includes(peer) ? t("online") : `@${peer}`;
    const others = present.filter((actorId) => actorId !== store.me.actorId);
    const online =
      others.length > 2
        ? t("onlineCount", { count: others.length })
        : t("onlineNames", { names: names(store, others) });
    const size = this.members.length > 0 && t("members", { count: this.members.length });
    return [size, others.length > 0 && online].filter(Boolean).join(" · ");
  }

  #showHeading = slot(
    this.#heading,
    (/** @type {{roomId: string, name: string, peer?: string, about: string}} */ room) => [
      roomAvatar(room),
      h(
        "div",
        { class: "grow" },
        h("h2", { class: "clip" }, h("bdi", null, room.name)),
        h("p", { class: "hint clip" }, room.about),
      ),
    ],
  );

  #showTyping = slot(this.#typing, (/** @type {string | false} */ text) => text);

  #loadMembers = batched(async () => {
    if (!this.element.isConnected) return;
    // They are asked for again whenever the room catches up.
    const room = await api.get(path`/rooms/${this.roomId}`).catch(() => undefined);
    this.members = room?.members ?? this.members;
    const { store } = this.app;
    if (this.members.some((member) => member.displayName !== store.nameOf(member.actorId))) void store.refreshPeople();
    this.app.redraw();
  }, 50);

  #openDetails() {
    const room = this.app.store.room(this.roomId);
    this.#details = room && new RoomDetails(this.app, room);
    if (room) this.draw(room);
  }
}
