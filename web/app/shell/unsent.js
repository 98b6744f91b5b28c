// What was written for a room that the person is no longer in, and so has nowhere else to show.

import { preview } from "../photos/album.js";
import { button, h, openDialog, report } from "../ui/dom.js";
import { t } from "./strings.js";

/** @param {import("./app.js").App} app */
export function strandedEntries({ store, outbox }) {
  return outbox.entries.filter((entry) => entry.refusal && store.list.find(entry.roomId) === null);
}

/** @param {import("./app.js").App} app */
export function openUnsent(app) {
  const entries = strandedEntries(app);
  const lines = entries.map((entry) => {
    const photos = h("div", { class: "tray" });
    app.outbox.photosOf(entry).then((all) => {
      photos.append(...all.map((photo) => h("div", { class: "tile" }, preview(photo))));
    }, report);
    return h("li", null, photos, h("p", { class: "text", dir: "auto" }, entry.command.text ?? entry.command.emoji));
  });
  const discard = () =>
    Promise.all(entries.map((entry) => app.outbox.discard(entry))).then(() => dialog.close(), report);
  const dialog = openDialog(
    { title: t("unsent") },
    h(
      "div",
      { class: "stack" },
      h("p", { class: "hint" }, t("strandedHint")),
      h("ul", { class: "stack" }, lines),
      button(t("discardAll"), discard, "danger"),
    ),
  );
}
