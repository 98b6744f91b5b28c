// Starting a direct conversation, or a room.

import { api } from "../net/http.js";
import { field, form, h, icon, openDialog, report } from "../ui/dom.js";
import { peopleList, peoplePicker, personLine } from "./people.js";
import { t } from "./strings.js";

/** @typedef {import("../shell/app.js").App} App */

/** @param {App} app */
export function openNewConversation(app) {
  const people = peopleList(app.store, [app.store.me.actorId], (person) => {
    const onclick = () => create(app, dialog, { direct: person.actorId }).catch(report);
    return h("button", { type: "button", class: "line", onclick }, personLine(person));
  });
  function onclick() {
    dialog.close();
    openNewRoom(app);
  }
  const room = h(
    "button",
    { type: "button", class: "line", onclick },
    h("span", { class: "line-icon" }, icon("people")),
    t("newRoom"),
  );
  const dialog = openDialog(
    { title: t("newConversation") },
    h("div", { class: "stack" }, room, h("h3", { class: "subheading" }, t("direct")), people),
  );
}

/** @param {App} app */
function openNewRoom(app) {
  const name = h("input", { required: true, autofocus: true, dir: "auto", autocomplete: "off" });
  const { element, chosen } = peoplePicker(app.store, [app.store.me.actorId]);
  const submit = () => create(app, dialog, { name: name.value.trim(), members: [...chosen] });
  const dialog = openDialog({ title: t("newRoom") }, form(t("create"), submit, field(t("name"), name), element));
}

/**
 * @param {App} app
 * @param {HTMLDialogElement} dialog
 * @param {object} room
 */
async function create(app, dialog, room) {
  const { roomId } = await api.post("/rooms", room);
  await app.store.refresh();
  dialog.close();
  app.open(roomId);
}
