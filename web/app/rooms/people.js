// People and rooms as they appear in a list.

import { mediaURL } from "../net/http.js";
import { pick } from "../state/observe.js";
import { avatar, h } from "../ui/dom.js";
import { live } from "../ui/live.js";
import { t } from "./strings.js";

/** @typedef {import("../net/types.js").Person} Person */
/** @typedef {import("../state/store.js").Store} Store */

/**
 * A picture, over the initial that shows until it has loaded.
 * @param {() => {id: string, name: string, ref?: string, stamp?: boolean}} read
 */
function portrait(read) {
  return live(h("span", { class: "mounted" }), () => {
    const { id, name, ref, stamp = false } = pick(read);
    const face = avatar(id, name);
    face.classList.toggle("stamp", stamp);
    const onerror = () => face.replaceChildren();
    if (ref) face.append(h("img", { src: mediaURL(ref, "tiny"), alt: "", loading: "lazy", onerror }));
    return face;
  });
}

/**
 * @param {Store} store
 * @param {string} actorId
 */
export function personAvatar(store, actorId) {
  return portrait(() => ({ id: actorId, name: store.nameOf(actorId), ref: store.pictureOf({ actorId }) }));
}

/**
 * A room is a postage stamp, and a direct room is its other person.
 * @param {Store} store
 * @param {string} roomId
 */
export function roomAvatar(store, roomId) {
  return portrait(() => {
    const { name = "", peer } = store.room(roomId) ?? {};
    return { id: peer ?? roomId, name, ref: store.pictureOf({ actorId: peer, roomId }), stamp: !peer };
  });
}

/** @param {number} unread */
export function badgeCount(unread) {
  return unread > 999 ? "999+" : String(unread);
}

/**
 * A username, and whether anyone is there to answer to it.
 * @param {Store} store
 * @param {string} actorId
 */
export function standing(store, actorId) {
  const { bot, disabled, deleted } = store.person(actorId) ?? {};
  const absent = deleted ? t("deletedAccount") : disabled && t("disabled");
  return [`@${actorId}`, bot && t("bot"), absent].filter(Boolean).join(" · ");
}

/**
 * @param {Store} store
 * @param {string} actorId
 * @param {() => (string | false)[]} [notes]
 */
export function personLine(store, actorId, notes = () => []) {
  const name = live(h("bdi"), () => store.nameOf(actorId));
  const details = live(h("span", { class: "hint clip" }), () =>
    [standing(store, actorId), ...notes()].filter(Boolean).join(" · "),
  );
  return [
    personAvatar(store, actorId),
    h("span", { class: "person grow" }, h("span", { class: "clip" }, name), details),
  ];
}

/**
 * Whether a name holds what was typed, whatever its case, width or accents.
 * @param {string} name
 * @param {string} query
 */
export function holds(name, query) {
  const plain = (/** @type {string} */ text) =>
    text
      .normalize("NFKD")
      .replace(/[\u0300-\u036f]/g, "")
      .toLowerCase();
  return plain(name).includes(plain(query));
}

/**
 * @param {Person} person
 * @param {string} query
 */
export function matches({ actorId, displayName }, query) {
  return holds(`${actorId} ${displayName}`, query);
}
