// One photo or video on the whole screen, with its neighbours a key or a swipe away.

import { errorText, t as common } from "../i18n/common.js";
import { observable, pick, untracked } from "../state/observe.js";
import { button, h, icon, iconButton, loadStyles, showModal } from "../ui/dom.js";
import { follow, live } from "../ui/live.js";
import { fullTime } from "../ui/time.js";
import { cellsOf } from "./catalog.js";
import { kindOf } from "./kinds.js";
import { t } from "./lazy.strings.js";
import { downloadURL, videoPlayer } from "./player.js";
import { canShare, openSave } from "./save.js";
import { Stage } from "./stage.js";
import { t as words } from "./strings.js";

/** @typedef {import("../net/types.js").RoomEvent} RoomEvent */
/** @typedef {import("../state/session.js").Session} Session */
/** @typedef {import("./catalog.js").Catalog} Catalog */
/** @typedef {Pick<Catalog, "cells"> & Partial<Pick<Catalog, "need" | "trouble" | "reload">>} Source */

export const styles = loadStyles(new URL("viewer.css", import.meta.url));

const ZOOM_STEP = 1.5;

/**
 * @param {Session} session
 * @param {RoomEvent} message
 * @param {string} ref
 */
export function viewAlbum(session, message, ref) {
  const source = {
    get cells() {
      const now = session.store.current(message);
      return now && !now.deleted ? cellsOf(now) : [];
    },
  };
  openViewer(session, source, ref, {});
}

/**
 * It stays on one attachment while others come and go. If that one is deleted, the next takes its place.
 * @param {Session} session
 * @param {Source} source
 * @param {string} pressed the reference to begin with; a video plays, since its tile was pressed
 * @param {{showInRoom?: (message: RoomEvent) => void, onClose?: (index: number) => void}} gallery
 */
export function openViewer({ store, connection }, source, pressed, { showInRoom, onClose }) {
  const asked = observable({ ref: /** @type {string | undefined} */ (pressed) });
  const shown = observable({ index: 0, count: 0, cell: /** @type {import("./catalog.js").Cell} */ ({}) });
  const stage = new Stage(move);

  function locate() {
    const { cells } = source;
    const found = asked.ref ? cells.findIndex((cell) => cell.attachment?.ref === asked.ref) : -1;
    const index = found >= 0 ? found : Math.max(0, Math.min(shown.index, cells.length - 1));
    Object.assign(shown, { index, count: cells.length, cell: cells[index] ?? {} });
    asked.ref = cells[index]?.attachment?.ref ?? asked.ref;
    source.need?.(index, index + 2);
  }

  /** @param {number} step */
  function move(step) {
    if (!source.cells[shown.index + step]) return;
    shown.index += step;
    asked.ref = undefined;
    stage.element.focus();
  }

  function place() {
    const { attachment } = shown.cell;
    const kind = attachment && kindOf(attachment) === "video" ? "video" : "photo";
    return words(kind, { number: shown.index + 1, count: shown.count });
  }

  /** @type {(() => void) | undefined} */
  let startVideo;
  function fillStage() {
    const attachment = pick(() => shown.cell.attachment);
    if (!attachment) {
      const again = button(common("retry"), () => source.reload?.(), "small");
      return stage.showInstead(source.trouble ? [errorText(source.trouble), again] : common("loading"));
    }
    if (kindOf(attachment) === "image") return untracked(() => stage.show(attachment, place()));
    const player = untracked(() => videoPlayer(connection, attachment));
    startVideo = player.start;
    stage.showVideo(player.element);
  }

  /** @type {Record<string, () => void>} */
  const keys = {
    ArrowLeft: () => move(-1),
    ArrowRight: () => move(1),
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

  function leave() {
    const { message } = shown.cell;
    dialog.close();
    if (message) showInRoom?.(message);
  }

  /** @param {boolean} whole the album, and not only what is on screen */
  function save(whole) {
    const { message, attachment } = shown.cell;
    const all = () => (message && store.current(message)?.attachments) || [];
    openSave(() => all().filter(({ ref }) => whole || ref === attachment?.ref));
  }

  const about = live(h("div", { class: "grow", "aria-live": "polite" }), () => {
    const author = shown.cell.message && store.author(shown.cell.message);
    return [
      h("p", { class: "row" }, h("bdi", { class: "clip" }, author?.name), h("span", { class: "hint" }, place())),
      h("p", { class: "hint" }, author && fullTime(author.time)),
    ];
  });
  const caption = live(h("p", { class: "viewer-caption", dir: "auto", tabindex: 0 }), () => shown.cell.message?.text);
  const previous = iconButton("back", t("previous"), () => move(-1));
  const next = iconButton("forward", t("next"), () => move(1));
  previous.classList.add("previous");
  next.classList.add("next");
  const zoom = [iconButton("minus", t("zoomOut"), keys["-"]), iconButton("plus", t("zoomIn"), keys["+"])];
  const link = { class: "icon-button", download: true, "aria-label": t("download"), title: t("download") };
  const download = h("a", link, icon("download"));
  const saveAlbum = iconButton("archive", t("saveAlbum"), () => save(true));
  const tools = h(
    "div",
    { class: "viewer-tools" },
    showInRoom && iconButton("reply", t("showInRoom"), leave),
    zoom,
    canShare && iconButton("share", t("share"), () => save(false)),
    saveAlbum,
    download,
  );
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { class: "viewer", "aria-label": t("viewer"), onkeydown },
    h(
      "div",
      { class: "bar" },
      about,
      iconButton("close", common("close"), () => dialog.close()),
    ),
    stage.element,
    caption,
    tools,
    previous,
    next,
  );
  follow(dialog, locate);
  follow(dialog, fillStage);
  follow(dialog, () => {
    const { attachment, message } = shown.cell;
    stage.label = place();
    previous.hidden = shown.index === 0;
    next.hidden = shown.index >= shown.count - 1;
    download.hidden = !attachment;
    download.href = attachment ? downloadURL(attachment.ref) : "";
    saveAlbum.hidden = (message?.attachments?.length ?? 0) < 2;
    for (const one of zoom) one.hidden = !attachment || kindOf(attachment) !== "image";
  });
  dialog.addEventListener("close", () => {
    stage.close();
    onClose?.(shown.index);
  });
  showModal(dialog, { while: () => shown.count > 0 });
  stage.element.focus();
  startVideo?.();
}
