import { translator } from "../../i18n/index.js";

export const levelName = translator({
  en: { none: "Off", "content-free": "Content-free", sender: "Sender", preview: "Preview" },
  ja: { none: "オフ", "content-free": "内容なし", sender: "送信者", preview: "プレビュー" },
  ru: { none: "Выкл.", "content-free": "Без содержания", sender: "Отправитель", preview: "Превью" },
});

export const meaning = translator({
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

export const decided = translator({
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
