// A room's photos and videos by month, to look through and to choose from.

import { errorText, t as common } from "../i18n/common.js";
import { isolate, locale } from "../i18n/index.js";
import { ObservableMap, observable, pick, untracked } from "../state/observe.js";
import { button, h, loadStyles, openDialog, report } from "../ui/dom.js";
import { follow, live } from "../ui/live.js";
import { fullTime } from "../ui/time.js";
import { thumbnail } from "./album.js";
import { Catalog } from "./catalog.js";
import { Grid } from "./grid.js";
import { kindOf } from "./kinds.js";
import { t } from "./lazy.strings.js";
import { saveButtons } from "./save.js";
import { openViewer, styles as viewerStyles } from "./viewer.js";

/** @typedef {import("./catalog.js").Cell} Cell */

export const styles = Promise.all([viewerStyles, loadStyles(new URL("gallery.css", import.meta.url))]);

const monthName = new Intl.DateTimeFormat(locale, { month: "long", year: "numeric", timeZone: "UTC" });

/** @param {import("../conversation/index.js").Conversation} conversation */
export function openGallery(conversation) {
  const { roomId, app } = conversation;
  const { store, session } = app;
  const catalog = new Catalog(store.log(roomId));
  const mode = observable({ selecting: false });
  /** @type {ObservableMap<string, true>} by reference */
  const chosen = new ObservableMap();
  const isChosen = (/** @type {Cell} */ { attachment }) => Boolean(attachment && chosen.has(attachment.ref));

  /**
   * Chooses the cells, or lets them go if all are chosen already.
   * @param {Cell[]} cells
   */
  function toggle(cells) {
    const off = cells.every(isChosen);
    for (const { attachment } of cells) {
      if (attachment && off) chosen.delete(attachment.ref);
      else if (attachment) chosen.set(attachment.ref, true);
    }
  }

  /** @param {string} ref */
  function view(ref) {
    /** @param {import("../net/types.js").RoomEvent} message */
    const showInRoom = (message) => {
      dialog.close();
      conversation.jumpTo(message.seq);
    };
    openViewer(session, catalog, ref, { showInRoom, onClose: (index) => dialog.open && grid.focus(index) });
  }

  /** @param {() => Cell} cell */
  function tile(cell) {
    const { attachment, message } = /** @type {Required<Cell>} */ (cell());
    const label = () => {
      const { name, time } = store.author(message);
      return t(kindOf(attachment) === "video" ? "videoBy" : "photoBy", { name: isolate(name), time: fullTime(time) });
    };
    const press = () => (mode.selecting ? toggle([cell()]) : view(attachment.ref));
    const element = thumbnail(session.connection, attachment, label, press);
    return follow(element, () => (element.ariaPressed = mode.selecting ? String(chosen.has(attachment.ref)) : null));
  }

  /** @param {string} month */
  function heading(month) {
    const title = h("h3", { class: "grow clip" }, monthName.format(new Date(`${month}-01T00:00Z`)));
    const all = button(t("wholeMonth"), () => catalog.fetchMonth(month).then(toggle, report), "small");
    return live(h("div", { class: "gallery-heading row" }), () => [title, mode.selecting && all]);
  }

  const grid = new Grid(catalog, heading, tile);

  const date = h("input", { type: "date", class: "input" });
  date.addEventListener("change", () => {
    const index = catalog.cells.findIndex((cell) => String(cell.date) <= date.value);
    if (date.value) grid.jumpTo(index < 0 ? catalog.cells.length - 1 : index);
  });
  const switchMode = () => {
    chosen.clear();
    mode.selecting = !mode.selecting;
  };
  const select = live(button("", switchMode), () => (mode.selecting ? common("cancel") : t("select")));
  const jump = h("label", { class: "gallery-jump" }, h("span", { class: "hint" }, t("goToDate")), date);
  const tools = h("div", { class: "gallery-tools row" }, jump, select);
  follow(tools, () => (tools.hidden = catalog.cells.length === 0));

  const state = live(h("div", { class: "timeline-edge", role: "status" }), () => {
    if (catalog.trouble) return [errorText(catalog.trouble), button(common("retry"), () => catalog.reload(), "small")];
    return catalog.ready ? catalog.cells.length === 0 && t("noPhotos") : common("loading");
  });
  follow(state, () => {
    const online = session.connection.state === "online";
    untracked(() => online && catalog.trouble && catalog.reload());
  });

  // What is chosen is read from the cells, so that a deleted photo drops out of it.
  const selection = () => {
    const refs = new Set(chosen.keys());
    return catalog.cells.flatMap(({ attachment }) => (attachment && refs.has(attachment.ref) ? [attachment] : []));
  };
  const count = live(h("p", { class: "grow", role: "status" }), () => t("selected", { count: selection().length }));
  const foot = h("div", { class: "gallery-foot row" }, count, saveButtons(selection));
  follow(foot, () => (foot.hidden = !mode.selecting));

  const options = {
    title: t("gallery"),
    wide: true,
    class: "gallery",
    while: () => pick(() => Boolean(store.room(roomId))),
  };
  const dialog = openDialog(options, tools, state, grid.element, foot);
  dialog.addEventListener("close", () => {
    catalog.close();
    grid.close();
  });
}
