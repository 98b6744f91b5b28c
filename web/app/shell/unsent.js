// What was written for a room that the person is no longer in, and so has nowhere else to show.

import { preview } from "../photos/attachments.js";
import { button, h, openDialog, report } from "../ui/dom.js";
import { liveList } from "../ui/live.js";
import { t } from "./strings.js";

/**
 * Refused commands and drafts, in one form.
 * @param {import("./app.js").App} app
 */
export function stranded({ store, outbox, session: { drafts } }) {
  const gone = (/** @type {{roomId: string}} */ { roomId }) => store.list.find(roomId) === null;
  const entries = outbox.entries
    .filter((entry) => entry.refusal && gone(entry))
    .map(({ id, key, command, files }) => ({
      key,
      text: command.text ?? command.emoji,
      files,
      discard: () => outbox.discard({ id }),
    }));
  const written = drafts.unsent
    .filter(gone)
    .map((draft) => ({ ...draft, key: `${draft.roomId} ${draft.slot}`, discard: () => drafts.discard(draft) }));
  return [...entries, ...written];
}

/** @param {import("./app.js").App} app */
export function openUnsent(app) {
  /** @param {() => ReturnType<typeof stranded>[number]} item */
  function line(item) {
    const previews = item().files.map((file) => h("li", null, preview(app.session.files, file)));
    return h(
      "li",
      null,
      h("ul", { class: "tray-tiles" }, previews),
      h("p", { class: "text", dir: "auto" }, item().text),
    );
  }
  const discard = () => Promise.all(stranded(app).map((item) => item.discard())).catch(report);
  const list = liveList(
    h("ul", { class: "stack" }),
    () => stranded(app),
    line,
    (item) => item.key,
  );
  openDialog(
    { title: t("unsent"), while: () => stranded(app).length > 0 },
    h(
      "div",
      { class: "stack" },
      h("p", { class: "hint" }, t("strandedHint")),
      list,
      button(t("discardAll"), discard, "danger"),
    ),
  );
}
