// A room's name, its members, its history limit and its end.

import { t as common } from "../i18n/common.js";
import { isolate } from "../i18n/index.js";
import { ApiError, api, path } from "../net/http.js";
import { pick } from "../state/observe.js";
import { button, confirmDialog, field, form, h, openDialog, report } from "../ui/dom.js";
import { follow, live } from "../ui/live.js";
import { period } from "../ui/time.js";
import { t } from "./dialogs.strings.js";
import { extras } from "./extras.js";
import { manages, memberList, memberPath } from "./members.js";
import { pictureField } from "./picture.js";

/** @typedef {import("../shell/app.js").App} App */
/** @typedef {import("../state/store.js").Store} Store */

const DAY = 86_400;

/**
 * @param {App} app
 * @param {string} roomId
 */
export function openDetails(app, roomId) {
  const { store } = app;
  const room = () => store.room(roomId);
  const owns = () => pick(() => room()?.role === "owner");
  const direct = room()?.direct;
  const part = (/** @type {() => import("../ui/dom.js").Children} */ draw) =>
    live(h("div", { class: "mounted" }), draw);
  const close = () => dialog.close();
  const dialog = openDialog(
    { title: () => room()?.name ?? "", while: room },
    h(
      "div",
      { class: "stack" },
      part(() => manages(store, roomId) && [pictureField(store, { roomId }), renaming(store, roomId, close)]),
      memberList(store, roomId),
      part(() => (owns() ? retention(store, roomId, close) : retentionNote(room()?.retentionSeconds))),
      part(() => extras(app, { roomId, owner: manages(store, roomId) })),
      live(h("div", { class: "row endings" }), () => [
        !direct && button(t("leave"), () => leave(app, roomId).catch(report), "danger"),
        owns() && button(t("delete"), () => erase(app, roomId).catch(report), "danger"),
      ]),
    ),
  );
}

/**
 * @param {Store} store
 * @param {string} roomId
 * @param {() => void} done
 */
function renaming(store, roomId, done) {
  const name = h("input", { required: true, dir: "auto", autocomplete: "off" });
  // A field shows its default only until it is typed in.
  follow(name, () => (name.defaultValue = store.room(roomId)?.name ?? ""));
  async function submit() {
    await api.patch(path`/rooms/${roomId}`, { name: name.value.trim() });
    await store.refresh(roomId);
    done();
  }
  return inline(form(common("save"), submit, field(t("name"), name)));
}

/** @param {HTMLElement} element */
function inline(element) {
  element.classList.add("inline");
  return element;
}

/** @param {number} [seconds] */
function retentionNote(seconds) {
  return h("p", { class: "hint" }, seconds ? t("keptFor", { period: period(seconds) }) : t("keptForever"));
}

/**
 * @param {Store} store
 * @param {string} roomId
 * @param {() => void} done
 */
function retention(store, roomId, done) {
  const select = live(h("select"), () => {
    const kept = pick(() => store.room(roomId)?.retentionSeconds ?? 0);
    return [...new Set([0, DAY, 7 * DAY, 30 * DAY, 365 * DAY, kept])].map((seconds) =>
      h("option", { value: seconds, selected: seconds === kept }, seconds ? period(seconds) : t("forever")),
    );
  });
  async function submit() {
    const retentionSeconds = Number(select.value);
    const change = (query = "") => api.patch(path`/rooms/${roomId}` + query, { retentionSeconds });
    const { retentionSeconds: kept } = await api.get(path`/rooms/${roomId}`);
    const shorter = retentionSeconds > 0 && retentionSeconds < (kept || Infinity);
    if (shorter || (await wouldErase(change))) {
      const text = t("retentionText", { period: period(retentionSeconds) });
      const lasts = () => store.room(roomId)?.role === "owner";
      if (!(await confirmDialog({ title: t("retention"), text, action: t("deleteOlder"), while: lasts }))) return;
      await change();
    }
    await store.refresh(roomId);
    done();
  }
  return inline(form(t("apply"), submit, field(t("retention"), select)));
}

/**
 * Makes a change unless it would erase something, as it may if another person has just changed the room.
 * @param {(query: string) => Promise<unknown>} change
 */
async function wouldErase(change) {
  try {
    await change("?confirmed=false");
    return false;
  } catch (error) {
    if (error instanceof ApiError && error.reason?.startsWith("would_erase")) return true;
    throw error;
  }
}

/**
 * @param {App} app
 * @param {string} roomId
 */
async function leave(app, roomId) {
  const { store } = app;
  const remove = (query = "") => api.delete(memberPath(roomId, store.me.actorId) + query);
  const about = { title: t("leave"), while: () => store.room(roomId) };
  const { members } = await api.get(path`/rooms/${roomId}`);
  if (members.length > 1) {
    if (!(await confirmDialog({ ...about, text: t("leaveText"), action: t("leaveAction") }))) return;
    if (!(await wouldErase(remove))) return left(app, roomId);
  }
  if (!(await confirmDialog({ ...about, text: t("lastText"), action: t("lastAction") }))) return;
  await remove();
  left(app, roomId);
}

/**
 * @param {App} app
 * @param {string} roomId
 */
async function erase(app, roomId) {
  const room = () => app.store.room(roomId);
  const text = () => t("deleteText", { name: isolate(room()?.name ?? "") });
  const lasts = () => room()?.role === "owner";
  if (!(await confirmDialog({ title: t("delete"), text, action: t("deleteAction"), while: lasts }))) return;
  await api.delete(path`/rooms/${roomId}`);
  left(app, roomId);
}

/**
 * @param {App} app
 * @param {string} roomId
 */
function left(app, roomId) {
  app.store.list.drop(roomId);
  app.store.list.dismiss(roomId);
  app.open();
}
