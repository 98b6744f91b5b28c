// Why a message rang on each of one's devices, or did not.

import { isolate, locale, translator } from "../i18n/index.js";
import { api } from "../net/http.js";
import { button, h, openDialog } from "../ui/dom.js";
import { entries, entry, fetched, hint, when } from "./controls.js";
import { deviceName } from "./devices.js";
import { verdict } from "./levels.js";
import { outcomeText } from "./outcome.js";

/**
 * @typedef {import("./outcome.js").Outcome & Parameters<typeof verdict>[0] & {
 *   roomId: string, deviceId: string, deviceName: string, time: string, attempts: number,
 *   fields: ("sender" | "room" | "text" | "image")[], folded?: boolean,
 * }} Decision
 */

const t = translator({
  en: {
    title: "Why did this ring, or not?",
    about: "Why recent messages rang, or did not. The records hold no text.",
    none: "There is no record. Only a device with push on leaves one, for 7 days.",
    left: "Left the server: {fields}.",
    nothingLeft: "Nothing of the message left the server.",
    sender: "sender",
    room: "room",
    text: "text",
    image: "a link to the picture",
    folded: "It shared one push with other messages.",
    attempts: "Attempts: {count}.",
    here: "This device",
    formerRoom: "A former room",
    refresh: "Check again",
  },
  ja: {
    title: "通知された理由・されなかった理由",
    about: "最近のメッセージが通知された理由、されなかった理由です。記録に本文は含まれません。",
    none: "記録はありません。記録は、プッシュ通知がオンの端末について 7 日間保存されます。",
    left: "サーバーの外に出た情報：{fields}。",
    nothingLeft: "メッセージの内容はサーバーの外に出ていません。",
    sender: "送信者",
    room: "ルーム",
    text: "本文",
    image: "写真へのリンク",
    folded: "ほかのメッセージと 1 件の通知にまとめられました。",
    attempts: "試行回数：{count}。",
    here: "この端末",
    formerRoom: "以前のルーム",
    refresh: "もう一度確認",
  },
  ru: {
    title: "Почему уведомление пришло или не пришло?",
    about: "Почему о недавних сообщениях пришли или не пришли уведомления. Записи не содержат текста.",
    none: "Записей нет. Они хранятся 7 дней для устройств с включёнными push-уведомлениями.",
    left: "С сервера ушли: {fields}.",
    nothingLeft: "Ничего из сообщения с сервера не ушло.",
    sender: "отправитель",
    room: "комната",
    text: "текст",
    image: "ссылка на фото",
    folded: "Объединено с другими сообщениями в одно уведомление.",
    attempts: "Попыток: {count}.",
    here: "Это устройство",
    formerRoom: "Прежняя комната",
    refresh: "Проверить ещё раз",
  },
});

const list = new Intl.ListFormat(locale);

/** @param {Decision} decision */
function explanation(decision) {
  const { status, skip, attempts, folded } = decision;
  const fields = decision.fields.map((name) => t(name));
  const facts = [
    (!skip || skip === "level-none") && verdict(decision),
    fields.length > 0 ? t("left", { fields: list.format(fields) }) : t("nothingLeft"),
    folded && t("folded"),
    attempts > 1 && t("attempts", { count: attempts }),
  ];
  return [
    h("p", { class: status === "delivered" && "rang" }, outcomeText(decision)),
    hint(facts.filter(Boolean).join(" ")),
  ];
}

/**
 * @param {string | undefined} messageId without one, the newest records
 * @param {(decision: Decision) => HTMLElement} line
 */
function records(messageId, line) {
  return fetched(async (redraw) => {
    /** @type {{decisions: Decision[]}} */
    const { decisions } = await api.get("/notifications", { messageId });
    const waiting = decisions.some((decision) => decision.status === "waiting");
    return [entries(decisions.map(line), t("none")), waiting && h("div", null, button(t("refresh"), redraw))];
  });
}

/**
 * @param {import("./index.js").Context} ctx
 * @param {{messageId: string}} message
 */
export function whyDialog(ctx, { messageId }) {
  const content = records(messageId, (decision) =>
    entry({
      title: deviceName(decision.deviceName),
      tags: [decision.deviceId === ctx.me.deviceId && t("here")],
      detail: explanation(decision),
    }),
  );
  openDialog({ title: t("title") }, content);
}

/** @param {import("./index.js").Context} ctx */
export function recentPage(ctx) {
  const content = records(undefined, (decision) => {
    const room = ctx.rooms().find(({ roomId }) => roomId === decision.roomId);
    const where = hint(`${when(decision.time)} · ${isolate(deviceName(decision.deviceName))}`);
    return entry({ title: room?.name ?? t("formerRoom"), detail: [where, ...explanation(decision)] });
  });
  return h("div", { class: "stack" }, hint(t("about")), content);
}
