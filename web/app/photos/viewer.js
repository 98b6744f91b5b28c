// One photo on the whole screen, with its neighbours a key or a swipe away.

import { t as common } from "../i18n/common.js";
import { mediaURL } from "../net/http.js";
import { fill, h, icon, iconButton, showModal } from "../ui/dom.js";
import { fullTime } from "../ui/time.js";
import { Stage } from "./stage.js";
import { t } from "./strings.js";

/** @typedef {import("../net/types.js").RoomEvent} RoomEvent */
/** @typedef {{photo: import("../net/types.js").Attachment, message: RoomEvent}} Slide */

const ZOOM_STEP = 1.5;

/**
 * @param {import("../state/store.js").Store} store
 * @param {Slide[]} slides
 * @param {number} index
 * @param {(message: RoomEvent) => void} [showInRoom]
 */
export function openViewer(store, slides, index, showInRoom) {
  const stage = new Stage((step) => show(index + step));
  const about = h("div", { class: "grow", "aria-live": "polite" });
  const caption = h("p", { class: "viewer-caption", dir: "auto", tabindex: 0 });
  const download = h(
    "a",
    { class: "icon-button", "aria-label": t("download"), title: t("download") },
    icon("download"),
  );
  const previous = iconButton("back", t("previous"), () => show(index - 1));
  const next = iconButton("forward", t("next"), () => show(index + 1));
  previous.classList.add("previous");
  next.classList.add("next");

  /** @param {number} wanted */
  function show(wanted) {
    if (!slides[wanted]) return;
    const { photo, message } = slides[(index = wanted)];
    const place = t("photo", { number: index + 1, count: slides.length });
    stage.show(photo, place);
    fill(
      about,
      h("p", { class: "clip" }, h("bdi", null, store.nameOf(message.actorId))),
      h("p", { class: "hint clip" }, `${place} · ${fullTime(message.time)}`),
    );
    fill(caption, message.text);
    download.href = mediaURL(photo.ref);
    const extension = photo.mediaType.replace("image/", "").replace("jpeg", "jpg");
    download.download = `hagaki-${message.time.slice(0, 10)}-${photo.ref.slice(-6)}.${extension}`;
    previous.hidden = index === 0;
    next.hidden = index === slides.length - 1;
    stage.element.focus();
  }

  function leave() {
    dialog.close();
    showInRoom?.(slides[index].message);
  }

  /** @type {Record<string, () => void>} */
  const keys = {
    ArrowLeft: () => show(index - 1),
    ArrowRight: () => show(index + 1),
    "+": () => stage.zoomBy(ZOOM_STEP),
    "=": () => stage.zoomBy(ZOOM_STEP),
    "-": () => stage.zoomBy(1 / ZOOM_STEP),
    0: () => stage.zoomBy(0),
  };
  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const pans = event.key.startsWith("Arrow") && stage.pansSideways;
    if (!keys[event.key] || pans || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  }

  const bar = h(
    "div",
    { class: "bar" },
    about,
    showInRoom && iconButton("reply", t("showInRoom"), leave),
    iconButton("minus", t("zoomOut"), keys["-"]),
    iconButton("plus", t("zoomIn"), keys["+"]),
    download,
    iconButton("close", common("close"), () => dialog.close()),
  );
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { class: "viewer", "aria-label": t("viewer"), onkeydown },
    bar,
    stage.element,
    caption,
    previous,
    next,
  );
  const stop = store.log(slides[index].message.roomId).applied.on(({ type, target }) => {
    if (type === "delete" && target === slides[index].message.messageId) dialog.close();
  });
  dialog.addEventListener("close", () => {
    stop();
    stage.close();
  });
  showModal(dialog);
  show(index);
}
