// How much a notification may say, on this device and in each room.

import { isolate } from "../../i18n/index.js";
import { api, path } from "../../net/http.js";
import { changeDevice, loadDevice, ringing } from "../../push/device.js";
import { roomAvatar } from "../../rooms/people.js";
import { pick } from "../../state/observe.js";
import { button, field, h, openDialog } from "../../ui/dom.js";
import { live } from "../../ui/live.js";
import { entries, entry, fetched, hint, saver, section, select, toggle } from "../controls.js";
import { cover } from "./cover.js";
import { delivery } from "./delivery.js";
import { levelPicker, LEVELS } from "./levels.js";
import { levelName } from "./levels.strings.js";
import { whatIf } from "./whatif.js";
import { t } from "./strings.js";

/** @typedef {import("../../state/store.js").Store} Store */

/** @param {import("../index.js").Context} ctx */
export function notificationsPage(ctx) {
  return fetched(async () => {
    return [
      deviceLevel(await loadDevice(), t("device"), hint(t("kept"))),
      delivery(ctx),
      cover(),
      section(t("rooms"), hint(t("strictest")), roomEntries(ctx.store)),
    ];
  });
}

/**
 * The choice of this device's level, beside the lock screen that it gives.
 * @param {import("../../push/device.js").Device} device
 * @param {string} legend
 * @param {...HTMLElement} notes
 */
export function deviceLevel(device, legend, ...notes) {
  const preview = whatIf();
  const picker = levelPicker(legend, device.level, (level) => changeDevice({ level }).then(preview.refresh));
  return preview.beside(picker, ...notes);
}

/** @param {Store} store */
function roomEntries(store) {
  return live(h("div"), () => {
    const rooms = pick(() => store.rooms.map(({ roomId, name }) => ({ roomId, name }))).map(({ roomId, name }) =>
      entry(
        { lead: roomAvatar(store, roomId), title: name, detail: roomChoice(roomId) },
        button(t("change"), () => roomDialog(store, roomId), "small"),
      ),
    );
    return entries(rooms, t("noRooms"));
  });
}

/** @param {string} roomId */
function roomChoice(roomId) {
  return live(h("span", { class: "hint" }), () => {
    const { level = "preview", mentionsOnly = false } = pick(() => ringing.rooms[roomId]) ?? {};
    return [level !== "preview" && levelName(level), mentionsOnly && t("mentions")].filter(Boolean).join(" · ");
  });
}

/**
 * @param {Store} store
 * @param {string} roomId
 */
export function roomDialog(store, roomId) {
  const roomPath = path`/rooms/${roomId}`;
  const choicePath = `${roomPath}/notifications`;
  const content = fetched(async () => {
    const owner = pick(() => store.room(roomId)?.role === "owner");
    const [room, choice] = await Promise.all([api.get(roomPath), api.get(choicePath)]);
    const preview = whatIf(room);
    const picker = levelPicker(t("member"), choice.level, async (level) => {
      await api.put(choicePath, { level });
      preview.refresh();
    });
    const mentions = toggle(
      { label: t("mentions"), hint: t("mentionsHint"), on: choice.mentionsOnly },
      (mentionsOnly) => api.put(choicePath, { mentionsOnly }).then(preview.refresh),
    );
    const limit = roomLimit(room.maxLevel, async (maxLevel) => {
      await api.patch(roomPath, { maxLevel });
      preview.refresh();
    });
    return [preview.beside(picker), mentions, owner && limit];
  });
  const title = () => t("roomTitle", { room: isolate(store.room(roomId)?.name ?? "") });
  openDialog({ title, class: "room-notifications", while: () => store.room(roomId) }, content);
}

/**
 * @param {string} held
 * @param {(level: string) => Promise<unknown>} save
 */
function roomLimit(held, save) {
  const control = select(
    LEVELS.map((level) => [level, levelName(level)]),
    held,
  );
  const change = saver(held, save, (level) => (control.value = level));
  control.addEventListener("change", () => change(control.value));
  return field(t("limit"), control, t("limitHint"));
}
