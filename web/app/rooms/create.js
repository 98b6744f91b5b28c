// Starting a direct conversation, or a room.

import { api } from "../net/http.js";
import { newKey } from "../state/key.js";
import { field, form, h, icon, openDialog, report } from "../ui/dom.js";
import { lazy } from "../ui/lazy.js";
import { peopleList, peoplePicker } from "./choose.js";
import { t } from "./dialogs.strings.js";
import { personLine } from "./people.js";

/** @typedef {import("../shell/app.js").App} App */

/** @param {App} app */
export function openNewConversation(app) {
  const { store } = app;
  const people = peopleList(
    store,
    () => [store.me.actorId],
    (actorId) => {
      const onclick = () => create(app, { direct: actorId }).catch(report);
      return h("button", { type: "button", class: "line", onclick }, personLine(store, actorId));
    },
  );
  /** @type {(mark: import("../ui/icons.js").IconName, label: string, open: () => unknown) => HTMLElement} */
  const way = (mark, label, open) => {
    const onclick = () => (dialog.close(), open());
    return h(
      "button",
      { type: "button", class: "line", onclick },
      h("span", { class: "line-icon" }, icon(mark)),
      label,
    );
  };
  const importChat = () =>
    lazy(
      () => import("../moving/import.js"),
      (moving) => moving.openImport(app),
    );
  const ways = h("div", null, [
    way("people", t("newRoom"), () => openNewRoom(app)),
    way("archive", t("importChat"), importChat),
  ]);
  const dialog = openDialog(
    { title: t("newConversation") },
    h("div", { class: "stack" }, ways, h("h3", { class: "subheading" }, t("direct")), people),
  );
}

/** @param {App} app */
function openNewRoom(app) {
  const name = h("input", { required: true, autofocus: true, dir: "auto", autocomplete: "off" });
  const { element, chosen } = peoplePicker(app.store, () => [app.store.me.actorId]);
  /** @type {Map<string, string>} pressing again after a lost answer repeats the key, and so makes no second room */
  const keys = new Map();
  function submit() {
    const room = { name: name.value.trim(), members: [...chosen].sort() };
    const clientRoomId = keys.get(JSON.stringify(room)) ?? newKey();
    keys.set(JSON.stringify(room), clientRoomId);
    return create(app, { ...room, clientRoomId });
  }
  openDialog({ title: t("newRoom") }, form(t("create"), submit, field(t("name"), name), element));
}

/**
 * @param {App} app
 * @param {object} room
 */
async function create(app, room) {
  const { roomId } = await api.post("/rooms", room);
  await app.store.refresh(roomId);
  app.open(roomId);
}
