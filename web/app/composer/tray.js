// The attachments that wait in the composer.

import { preview } from "../photos/attachments.js";
import { isVisual } from "../photos/kinds.js";
import { pick } from "../state/observe.js";
import { h, iconButton } from "../ui/dom.js";
import { live, liveList } from "../ui/live.js";
import { adding, namesOf } from "./intake.js";
import { t } from "./strings.js";

/** @typedef {import("../state/files.js").Picked} Picked */

/**
 * @param {import("../state/session.js").Session} session
 * @param {string} roomId
 * @param {() => void} onRemoved gives the focus a new place
 */
export function tray({ drafts, files }, roomId, onRemoved) {
  const picked = () => pick(() => drafts.current(roomId).files);

  /** @param {() => Picked} current */
  function item(current) {
    const file = current();
    const remove = iconButton("close", t("remove", { name: file.name }), () => {
      const draft = drafts.current(roomId);
      void drafts.change(draft, { files: draft.files.filter(({ id }) => id !== file.id) });
      onRemoved();
    });
    remove.classList.add("remove");
    return h("li", null, preview(files, file), remove);
  }

  /** @type {(name: string, visual: boolean) => HTMLElement} */
  const list = (name, visual) =>
    liveList(
      h("ul", { class: name }),
      () => picked().filter(({ kind }) => isVisual(kind) === visual),
      item,
      (file) => file.id,
    );

  const notes = live(h("div", { class: "hint", role: "status" }), () => {
    const tabOnly = picked().filter((file) => file.tabOnly);
    return [
      picked().some(({ kind }) => kind === "file") && t("unchanged"),
      tabOnly.length > 0 && t("tabOnly", { names: namesOf(tabOnly) }),
      adding.has(roomId) && t("adding"),
    ].map((note) => note && h("p", null, note));
  });
  const props = { class: "tray", role: "group", "aria-label": t("attached") };
  return h("div", props, list("tray-tiles", true), list("tray-cards", false), notes);
}
