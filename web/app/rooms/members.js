// A room's members, and what an owner can do about them.

import { isolate } from "../i18n/index.js";
import { api, path } from "../net/http.js";
import { pick } from "../state/observe.js";
import { button, form, h, iconButton, openDialog, report } from "../ui/dom.js";
import { live, liveList } from "../ui/live.js";
import { peoplePicker } from "./choose.js";
import { t } from "./dialogs.strings.js";
import { personLine } from "./people.js";

/** @typedef {import("../state/store.js").Store} Store */

/** @type {(roomId: string, actorId: string) => string} */
export const memberPath = (roomId, actorId) => path`/rooms/${roomId}/members/${actorId}`;

/**
 * Whether this person may change a room's name and members.
 * @param {Store} store
 * @param {string} roomId
 */
export function manages(store, roomId) {
  return pick(() => store.room(roomId)?.role === "owner" && !store.room(roomId)?.direct);
}

/**
 * @param {Store} store
 * @param {string} roomId
 */
export function memberList(store, roomId) {
  const heading = live(h("div", { class: "row spread" }), () => [
    h("h3", { class: "subheading" }, t("members")),
    manages(store, roomId) && button(t("add"), () => openAdding(store, roomId), "small"),
  ]);
  const list = liveList(
    h("ul", { class: "members" }),
    () => store.members(roomId),
    (member) => memberLine(store, roomId, member),
    (member) => member.actorId,
  );
  return [heading, list];
}

/**
 * @param {Store} store
 * @param {string} roomId
 * @param {() => import("../net/types.js").Member} member
 */
function memberLine(store, roomId, member) {
  const { actorId } = member();
  const notes = () => [
    member().role === "owner" && !store.room(roomId)?.direct && t("owner"),
    store.log(roomId).present.includes(actorId) && t("online"),
  ];
  const control = live(h("span", { class: "mounted" }), () => {
    const label = t("manage", { name: isolate(store.nameOf(actorId)) });
    const managed = manages(store, roomId) && actorId !== store.me.actorId;
    return managed && iconButton("more", label, () => openMember(store, roomId, actorId));
  });
  return h("li", { class: "row" }, personLine(store, actorId, notes), control);
}

/**
 * @param {Store} store
 * @param {string} roomId
 * @param {string} actorId
 */
function openMember(store, roomId, actorId) {
  const role = () => pick(() => store.members(roomId).find((member) => member.actorId === actorId)?.role);
  /** @type {(call: (resource: string) => Promise<unknown>) => () => void} */
  const closing = (call) => () => call(memberPath(roomId, actorId)).then(() => dialog.close(), report);
  const choices = live(h("div", { class: "stack" }), () => {
    const owner = role() === "owner";
    const setRole = closing((resource) => api.put(resource, { role: owner ? "member" : "owner" }));
    return [
      h("p", { class: "hint" }, t("ownerText")),
      button(t(owner ? "demote" : "promote"), setRole),
      h("p", { class: "hint" }, t("removeText")),
      button(t("remove"), closing(api.delete), "danger"),
    ];
  });
  const dialog = openDialog(
    { title: () => store.nameOf(actorId), while: () => manages(store, roomId) && role() },
    choices,
  );
}

/**
 * @param {Store} store
 * @param {string} roomId
 */
function openAdding(store, roomId) {
  const { element, chosen } = peoplePicker(store, () => store.members(roomId).map((member) => member.actorId));
  async function submit() {
    if (chosen.size === 0) throw new Error(t("chooseSomeone"));
    for (const actorId of chosen) await api.put(memberPath(roomId, actorId));
    dialog.close();
  }
  const dialog = openDialog(
    { title: t("add"), while: () => manages(store, roomId) },
    form(t("addAction"), submit, h("p", { class: "hint" }, t("addHint")), element),
  );
}
