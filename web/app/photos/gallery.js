// All of a room's photos, newest first.

import { errorText, t as common } from "../i18n/common.js";
import { api, path } from "../net/http.js";
import { button, fill, h, openDialog } from "../ui/dom.js";
import { fullTime } from "../ui/time.js";
import { thumbnail } from "./album.js";
import { t } from "./strings.js";
import { openViewer } from "./viewer.js";

/** @typedef {import("../net/types.js").RoomEvent} RoomEvent */

/** @param {import("../conversation/index.js").Conversation} conversation */
export function openGallery(conversation) {
  const { store } = conversation.app;
  /** @type {(import("./viewer.js").Slide & {tile: HTMLElement})[]} */
  let slides = [];
  /** @type {number | undefined} */
  let before;
  const tiles = h("div", { class: "gallery-grid" });
  const foot = h("div", { class: "timeline-edge" }, common("loading"));
  const dialog = openDialog({ title: t("gallery"), wide: true, class: "gallery" }, tiles, foot);

  /** @param {RoomEvent} message */
  function showInRoom(message) {
    dialog.close();
    conversation.jumpTo(message.seq);
  }

  /** @param {RoomEvent} message */
  function add(message) {
    for (const photo of message.attachments ?? []) {
      const label = t("photoBy", { name: store.nameOf(message.actorId), time: fullTime(message.time) });
      const view = () => openViewer(store, slides, slides.indexOf(slide), showInRoom);
      const slide = { photo, message, tile: thumbnail(photo, label, view) };
      slides.push(slide);
      tiles.append(slide.tile);
    }
  }

  async function load() {
    end.unobserve(foot);
    try {
      /** @type {{messages: RoomEvent[], more: boolean}} */
      const page = await api.get(path`/rooms/${conversation.roomId}/messages`, { kind: "image", before, limit: 40 });
      before = page.messages[0]?.seq;
      page.messages.toReversed().forEach(add);
      fill(foot, page.more ? common("loading") : slides.length === 0 && t("noPhotos"));
      if (page.more && dialog.open) end.observe(foot);
    } catch (error) {
      fill(foot, errorText(error), button(common("retry"), load, "small"));
    }
  }

  const end = new IntersectionObserver(([seen]) => seen.isIntersecting && load(), {
    root: foot.parentElement,
    rootMargin: "400px",
  });
  const stop = store.log(conversation.roomId).applied.on(({ type, target }) => {
    if (type !== "delete") return;
    for (const slide of slides) if (slide.message.messageId === target) slide.tile.remove();
    slides = slides.filter((slide) => slide.tile.isConnected);
  });
  dialog.addEventListener("close", () => {
    end.disconnect();
    stop();
  });
  void load();
}
