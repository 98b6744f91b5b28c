// The open room: its heading, its timeline and its composer.

import { Composer } from "../composer/index.js";
import { roomAvatar, standing } from "../rooms/people.js";
import { MOST_WAITING } from "../state/outbox.js";
import { h, iconButton, report, toast } from "../ui/dom.js";
import { isTouch } from "../ui/input.js";
import { lazy } from "../ui/lazy.js";
import { live } from "../ui/live.js";
import { t } from "./strings.js";
import { names } from "./summary.js";
import { Timeline } from "./timeline.js";

export class Conversation {
  /**
   * @param {import("../shell/app.js").App} app
   * @param {string} roomId
   */
  constructor(app, roomId) {
    this.app = app;
    this.roomId = roomId;
    this.timeline = new Timeline(this);
    this.composer = new Composer(this);
    this.element = h(
      "div",
      { class: "conversation", "data-drop": t("drop") },
      this.#header(),
      this.timeline.element,
      live(h("p", { class: "typing clip" }), () => this.#typists()),
      this.composer.element,
    );
    this.element.classList.toggle("direct", Boolean(app.store.room(roomId)?.direct));
    this.composer.attachTo(this.element);
    this.timeline.start();
  }

  get members() {
    return this.app.store.members(this.roomId);
  }

  close() {
    this.timeline.close();
    this.composer.close();
  }

  /** A phone's keyboard would cover what has just been opened. */
  focus() {
    if (!isTouch()) this.composer.focus();
  }

  /** @param {number} seq */
  jumpTo(seq) {
    this.timeline.jumpTo({ seq });
  }

  /**
   * Queues a deletion or a reaction.
   * @param {import("../state/outbox.js").Command} command
   */
  async queue(command) {
    const fitted = await this.app.outbox.add(this.roomId, command).catch(report);
    if (fitted === false) toast(t("full", { count: MOST_WAITING }));
  }

  #header() {
    const { app, roomId } = this;
    const { store } = app;
    const back = iconButton("back", t("back"), () => app.open());
    back.classList.add("back");
    const heading = h(
      "div",
      { class: "row grow heading" },
      roomAvatar(store, roomId),
      h(
        "div",
        { class: "grow" },
        h(
          "h2",
          { class: "clip" },
          live(h("bdi"), () => store.room(roomId)?.name),
        ),
        live(h("p", { class: "hint clip" }), () => this.#about()),
      ),
    );
    const gallery = () =>
      lazy(
        () => import("../photos/gallery.js"),
        (module) => module.openGallery(this),
      );
    const details = () =>
      lazy(
        () => import("../rooms/details.js"),
        (module) => module.openDetails(app, roomId),
      );
    const controls = [iconButton("image", t("gallery"), gallery), iconButton("more", t("details"), details)];
    return h("header", { class: "bar" }, back, heading, controls);
  }

  #about() {
    const { store } = this.app;
    const { present } = store.log(this.roomId);
    const peer = store.room(this.roomId)?.peer;
    if (peer) return present.includes(peer) ? t("online") : standing(store, peer);
    const others = present.filter((actorId) => actorId !== store.me.actorId);
    const online =
      others.length > 2
        ? t("onlineCount", { count: others.length })
        : t("onlineNames", { names: names(store, others) });
    const count = this.members.length;
    return [count > 0 && t("members", { count }), others.length > 0 && online].filter(Boolean).join(" · ");
  }

  #typists() {
    const { store } = this.app;
    const actors = [...store.log(this.roomId).typing.keys()];
    return actors.length > 0 && t(actors.length > 1 ? "typingMany" : "typing", { names: names(store, actors) });
  }
}
