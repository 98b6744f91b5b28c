// People and rooms as lines in a list, and a way to choose among people.

import { locale } from "../i18n/index.js";
import { avatar, h } from "../ui/dom.js";
import { keyedList } from "../ui/redraw.js";
import { t } from "./strings.js";

/** @typedef {import("../net/types.js").Person} Person */

/**
 * A room is a postage stamp, and a direct room is its other person.
 * @param {{roomId: string, name: string, peer?: string}} room
 */
export function roomAvatar({ roomId, name, peer }) {
  const picture = avatar(peer ?? roomId, name);
  picture.classList.toggle("stamp", !peer);
  return picture;
}

/** @param {number} unread */
export function badgeCount(unread) {
  return unread > 999 ? "999+" : String(unread);
}

/**
 * @param {Person} person
 * @param {string} [note]
 */
export function personLine({ actorId, displayName }, note) {
  const details = h("span", { class: "hint clip" }, [`@${actorId}`, note].filter(Boolean).join(" · "));
  return [
    avatar(actorId, displayName),
    h("span", { class: "person grow" }, h("span", { class: "clip" }, h("bdi", null, displayName)), details),
  ];
}

/**
 * @param {Person} person
 * @param {string} query
 */
export function matches({ actorId, displayName }, query) {
  return `${actorId} ${displayName}`.normalize("NFKC").toLowerCase().includes(query.normalize("NFKC").toLowerCase());
}

/**
 * A list of the server's people, narrowed by typing.
 * @param {import("../state/store.js").Store} store
 * @param {string[]} except
 * @param {(person: Person) => HTMLElement} control
 */
export function peopleList(store, except, control) {
  const list = h("ul", { class: "people" });
  const empty = h("p", { class: "hint" });
  const filter = h("input", {
    class: "input",
    type: "search",
    placeholder: t("find"),
    "aria-label": t("find"),
    oninput: draw,
  });
  const show = keyedList(list, (/** @type {Person & {key: string}} */ person) => ({
    element: h("li", null, control(person)),
  }));
  function draw() {
    const all = store.people.filter((person) => !person.disabled && !except.includes(person.actorId));
    const found = all.filter((person) => matches(person, filter.value.trim()));
    found.sort((a, b) => a.displayName.localeCompare(b.displayName, locale));
    show(found.map((person) => ({ ...person, key: person.actorId })));
    empty.textContent = t(all.length > 0 ? "noMatch" : "nobody");
    empty.hidden = found.length > 0;
  }
  draw();
  void store.refreshPeople().then(draw);
  return h("div", { class: "picker" }, filter, list, empty);
}

/**
 * The same list, with a checkbox for each person.
 * @param {import("../state/store.js").Store} store
 * @param {string[]} except
 */
export function peoplePicker(store, except) {
  /** @type {Set<string>} */
  const chosen = new Set();
  const element = peopleList(store, except, (person) => {
    const onchange = () => chosen.delete(person.actorId) || chosen.add(person.actorId);
    return h(
      "label",
      { class: "line" },
      personLine(person),
      h("input", { type: "checkbox", checked: chosen.has(person.actorId), onchange }),
    );
  });
  return { element, chosen };
}
