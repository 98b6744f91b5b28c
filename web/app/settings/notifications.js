// How much a notification may say, on this device and in each room.

import { isolate, translator } from "../i18n/index.js";
import { api, path } from "../net/http.js";
import { roomAvatar } from "../rooms/people.js";
import { pick } from "../state/observe.js";
import { button, field, h, openDialog } from "../ui/dom.js";
import { live } from "../ui/live.js";
import { entries, entry, fetched, hint, saver, section, select, toggle } from "./controls.js";
import { delivery } from "./delivery.js";
import { levelName, levelPicker, LEVELS } from "./levels.js";
import { whatIf } from "./whatif.js";

/** @typedef {import("../state/store.js").Store} Store */

const t = translator({
  en: {
    device: "What this device may show",
    kept: "A phone keeps what it is given, locked or not. While Hagaki is on screen, the page itself shows more.",
    rooms: "Rooms",
    strictest: "Each room can be stricter than the device. The strictest choice wins.",
    noRooms: "You are in no rooms yet.",
    change: "Change",
    roomTitle: "Notifications: {room}",
    member: "The most your devices may show",
    mentions: "Mentions only",
    mentionsHint: "Ring only for your @username, and for replies to you.",
    limit: "Limit for everyone in the room",
    limitHint: "You can set this because you own the room.",
  },
  ja: {
    device: "この端末に表示する内容",
    kept: "端末はロック中かどうかに関係なく、渡された内容を残します。Hagaki を表示している間は、ページ内でより詳しくお知らせします。",
    rooms: "ルーム",
    strictest: "ルームごとに端末より厳しくできます。最も厳しい設定が優先されます。",
    noRooms: "参加しているルームはまだありません。",
    change: "変更",
    roomTitle: "通知：{room}",
    member: "自分の端末に表示する上限",
    mentions: "メンションのみ",
    mentionsHint: "自分の @ユーザー名 と、自分への返信だけを通知します。",
    limit: "ルーム全員に対する上限",
    limitHint: "ルームのオーナーだけが設定できます。",
  },
  ru: {
    device: "Что может показывать это устройство",
    kept: "Телефон хранит всё, что получил, заблокирован он или нет. Пока Hagaki на экране, сама страница показывает больше.",
    rooms: "Комнаты",
    strictest: "Для комнаты можно выбрать уровень строже. Действует самый строгий.",
    noRooms: "Вы пока не состоите ни в одной комнате.",
    change: "Изменить",
    roomTitle: "Уведомления: {room}",
    member: "Предел для ваших устройств",
    mentions: "Только упоминания",
    mentionsHint: "Уведомлять только о вашем @имени и об ответах вам.",
    limit: "Предел для всех в комнате",
    limitHint: "Вы можете его задать, потому что владеете комнатой.",
  },
});

/** @param {import("./index.js").Context} ctx */
export function notificationsPage(ctx) {
  return fetched(async () => {
    const device = await api.get("/device");
    const preview = whatIf();
    const picker = levelPicker(t("device"), device.level, async (level) => {
      await api.patch("/device", { level });
      preview.refresh();
    });
    return [
      preview.beside(picker, hint(t("kept"))),
      delivery(ctx),
      section(t("rooms"), hint(t("strictest")), roomEntries(ctx.store)),
    ];
  });
}

/** @param {Store} store */
function roomEntries(store) {
  return live(h("div"), () => {
    const rooms = pick(() => store.rooms.map(({ roomId, name }) => ({ roomId, name }))).map(({ roomId, name }) =>
      entry(
        { lead: roomAvatar(store, roomId), title: name, detail: null },
        button(t("change"), () => roomDialog(store, roomId), "small"),
      ),
    );
    return entries(rooms, t("noRooms"));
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
      (mentionsOnly) => api.put(choicePath, { mentionsOnly }),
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
