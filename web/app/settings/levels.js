// The four notification levels, the five who choose among them, and the control for choosing.

import { translator } from "../i18n/index.js";
import { h, uniqueId } from "../ui/dom.js";
import { saver } from "./controls.js";

/** @typedef {import("../push/subscription.js").Level} Level */
/** @typedef {"server" | "room" | "sensitive" | "member" | "device"} Decider */

/** @type {Level[]} */
export const LEVELS = ["none", "content-free", "sender", "preview"];

export const levelName = translator({
  en: { none: "Off", "content-free": "Content-free", sender: "Sender", preview: "Preview" },
  ja: { none: "オフ", "content-free": "内容なし", sender: "送信者", preview: "プレビュー" },
  ru: { none: "Выкл.", "content-free": "Без содержания", sender: "Отправитель", preview: "Превью" },
});

const meaning = translator({
  en: {
    none: "Nothing rings.",
    "content-free": "Only that there is a message.",
    sender: "Who wrote, and in which room.",
    preview: "Also the text and a small picture.",
  },
  ja: {
    none: "通知しません。",
    "content-free": "メッセージが届いたことだけ。",
    sender: "誰が、どのルームで書いたか。",
    preview: "本文と小さな写真も表示します。",
  },
  ru: {
    none: "Уведомлений нет.",
    "content-free": "Только то, что пришло сообщение.",
    sender: "Кто написал и в какой комнате.",
    preview: "А также текст и маленькое фото.",
  },
});

const decided = translator({
  en: {
    nobody: "{level}: nobody chose less.",
    server: "{level}: the server allows no more.",
    room: "{level}: the room allows no more.",
    sensitive: "{level}: the sender marked the message sensitive.",
    member: "{level}: your choice for the room.",
    device: "{level}: your choice for the device.",
  },
  ja: {
    nobody: "{level}：制限はかかっていません。",
    server: "{level}：サーバーの上限です。",
    room: "{level}：ルームの上限です。",
    sensitive: "{level}：送信者がセンシティブに指定しました。",
    member: "{level}：ルームに対するあなたの設定です。",
    device: "{level}：端末に対するあなたの設定です。",
  },
  ru: {
    nobody: "{level}: ограничений нет.",
    server: "{level}: большего не разрешает сервер.",
    room: "{level}: большего не разрешает комната.",
    sensitive: "{level}: отправитель отметил сообщение как личное.",
    member: "{level}: ваш выбор для комнаты.",
    device: "{level}: ваш выбор для устройства.",
  },
});

/**
 * Says which level won, and who chose it.
 * @param {{level: Level, reason: Decider}} decision
 */
export function verdict({ level, reason }) {
  // At the top level all five agree, and the protocol names the first.
  return decided(level === "preview" ? "nobody" : reason, { level: levelName(level) });
}

/**
 * Radio buttons that save themselves.
 * @param {string} legend
 * @param {Level} held
 * @param {(level: Level) => Promise<unknown>} save
 */
export function levelPicker(legend, held, save) {
  const name = uniqueId();
  const change = saver(held, save, (level) => (radios[LEVELS.indexOf(level)].checked = true));
  const radios = LEVELS.map((level) =>
    h("input", {
      type: "radio",
      name,
      checked: level === held,
      "aria-label": levelName(level),
      "aria-describedby": `${name}-${level}`,
      onchange: () => change(level),
    }),
  );
  const choices = LEVELS.map((level, i) => {
    const note = h("span", { class: "hint", id: `${name}-${level}` }, meaning(level));
    const text = h("span", { class: "lines" }, h("strong", null, levelName(level)), note);
    return h("label", { class: "row" }, radios[i], text);
  });
  return h("fieldset", { class: "levels" }, h("legend", null, legend), choices);
}
