import { translator } from "../i18n/index.js";

export const t = translator({
  en: {
    server: "This server sends no notifications.",
    lost: "This device has stopped ringing.",
    off: "This device will not ring.",
    level: "This device is set not to ring.",
    setUp: "Set up",
    muted: "Notifications off",
  },
  ja: {
    server: "このサーバーは通知を送りません。",
    lost: "この端末への通知が止まりました。",
    off: "この端末には通知が届きません。",
    level: "この端末は通知しない設定です。",
    setUp: "設定する",
    muted: "通知オフ",
  },
  ru: {
    server: "Этот сервер не отправляет уведомлений.",
    lost: "Уведомления сюда больше не приходят.",
    off: "Уведомления сюда не придут.",
    level: "Уведомления здесь выключены.",
    setUp: "Включить",
    muted: "Уведомления выключены",
  },
});
