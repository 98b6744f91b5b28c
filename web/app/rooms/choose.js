// Lists of people and of rooms to choose from, narrowed by typing.

import { locale } from "../i18n/index.js";
import { observable } from "../state/observe.js";
import { h, openDialog } from "../ui/dom.js";
import { composing } from "../ui/input.js";
import { follow, live, liveList } from "../ui/live.js";
import { t } from "./dialogs.strings.js";
import { holds, matches, personLine, roomAvatar } from "./people.js";

/** @typedef {import("../state/store.js").Store} Store */

/**
 * Enter chooses the only match, or goes to the first of several. It never submits a form from here.
 * @param {object} picker
 * @param {string} picker.label
 * @param {(query: string) => string[]} picker.find the IDs that match
 * @param {(id: string) => HTMLElement} picker.control
 * @param {(query: string) => string} picker.none
 */
function picker({ label, find, control, none }) {
  const typed = observable({ query: "" });
  const found = () => find(typed.query);
  const list = liveList(h("ul", { class: "people" }), found, (id) => h("li", null, control(id())), String);
  const empty = live(h("p", { class: "hint" }), () => none(typed.query));
  follow(empty, () => (empty.hidden = found().length > 0));

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.key !== "Enter" || composing(event)) return;
    event.preventDefault();
    const [first, second] = list.querySelectorAll(/** @type {"input"} */ ("input, button"));
    if (!first || second || !typed.query) return first?.focus();
    if (!first.checked) first.click();
    filter.value = typed.query = "";
  }
  const oninput = () => (typed.query = filter.value.trim());
  const props = { class: "input", type: "search", placeholder: label, "aria-label": label };
  /** @type {HTMLInputElement} */
  const filter = h("input", { ...props, oninput, onkeydown });
  return h("div", { class: "picker" }, filter, list, empty);
}

/**
 * @param {Store} store
 * @param {() => string[]} except
 * @param {(actorId: string) => HTMLElement} control
 */
export function peopleList(store, except, control) {
  /** @param {string} query */
  function find(query) {
    const excepted = new Set(except());
    return store.people
      .filter((person) => !person.disabled && !excepted.has(person.actorId) && matches(person, query))
      .sort((a, b) => a.displayName.localeCompare(b.displayName, locale))
      .map((person) => person.actorId);
  }
  store.directory.reloadSoon();
  return picker({ label: t("find"), find, control, none: () => t(find("").length > 0 ? "noMatch" : "nobody") });
}

/**
 * The same list, with a checkbox for each person.
 * @param {Store} store
 * @param {() => string[]} except
 */
export function peoplePicker(store, except) {
  /** @type {Set<string>} */
  const chosen = new Set();
  const element = peopleList(store, except, (actorId) => {
    const onchange = () => chosen.delete(actorId) || chosen.add(actorId);
    const box = h("input", { type: "checkbox", checked: chosen.has(actorId), onchange });
    return h("label", { class: "line" }, personLine(store, actorId), box);
  });
  return { element, chosen };
}

/**
 * Asks for one of the person's rooms.
 * @param {Store} store
 * @param {string} title
 * @param {() => unknown} [lasts] the question is withdrawn once this is falsy
 * @returns {Promise<string | undefined>}
 */
export function chooseRoom(store, title, lasts) {
  /** @param {string} query */
  const find = (query) => store.rooms.filter((room) => holds(room.name, query)).map((room) => room.roomId);
  /** @param {string} roomId */
  function control(roomId) {
    const name = live(h("bdi", { class: "clip grow" }), () => store.room(roomId)?.name);
    const onclick = () => dialog.close(roomId);
    return h("button", { type: "button", class: "line", onclick }, roomAvatar(store, roomId), name);
  }
  const rooms = picker({ label: t("findRoom"), find, control, none: () => t("noRoom") });
  // A name may be that of a room past the pages loaded so far.
  rooms.addEventListener("input", () => follow(rooms, () => store.list.next && store.list.loadMore()), { once: true });
  const dialog = openDialog({ title, while: lasts }, rooms);
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue || undefined)));
}
