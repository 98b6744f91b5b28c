// What became of a push, in words.

import { translator } from "../i18n/index.js";

const en = {
  delivered: "Accepted for delivery.",
  waiting: "Waiting to be sent.",
  failed: "Could not be delivered.",
  skipped: "Did not ring.",
  code: "The push service answered {code}.",

  deleted: "The message was deleted first.",
  "not-member": "You were not in the room.",
  "own-message": "It is your own message.",
  "no-target": "Push was off on the device.",
  "mentions-only": "You chose mentions only, and this was none.",
  "quiet-hours": "It came in your quiet hours.",
  "already-read": "You had already read it.",
  "level-none": "Notifications are off.",
  "signed-out": "The device was signed out.",

  busy: "The push service was busy.",
  unreachable: "The push service could not be reached.",
  "target-gone": "The subscription no longer exists.",
  rejected: "The push service refused it.",
  "not-allowed": "This server may not reach that address.",
  expired: "It grew too old to send.",
};

const t = translator({
  en,
  ja: {
    delivered: "配信が受け付けられました。",
    waiting: "送信を待っています。",
    failed: "配信できませんでした。",
    skipped: "通知しませんでした。",
    code: "プッシュサービスの応答は {code} でした。",

    deleted: "先にメッセージが削除されました。",
    "not-member": "ルームのメンバーではありませんでした。",
    "own-message": "自分のメッセージです。",
    "no-target": "端末のプッシュ通知がオフでした。",
    "mentions-only": "「メンションのみ」の設定で、メンションではありませんでした。",
    "quiet-hours": "おやすみ時間中でした。",
    "already-read": "すでに既読でした。",
    "level-none": "通知がオフです。",
    "signed-out": "端末がサインアウトされていました。",

    busy: "プッシュサービスが混み合っていました。",
    unreachable: "プッシュサービスに接続できませんでした。",
    "target-gone": "購読がすでに存在しません。",
    rejected: "プッシュサービスに拒否されました。",
    "not-allowed": "このサーバーはそのアドレスへの接続を許可されていません。",
    expired: "送信の期限が過ぎました。",
  },
  ru: {
    delivered: "Принято к доставке.",
    waiting: "Ожидает отправки.",
    failed: "Доставить не удалось.",
    skipped: "Уведомления не было.",
    code: "Ответ push-службы: {code}.",

    deleted: "Сообщение успели удалить.",
    "not-member": "Вас не было в комнате.",
    "own-message": "Это ваше собственное сообщение.",
    "no-target": "На устройстве были выключены push-уведомления.",
    "mentions-only": "Вы выбрали только упоминания, а это не упоминание.",
    "quiet-hours": "Сообщение пришло в тихие часы.",
    "already-read": "Вы его уже прочли.",
    "level-none": "Уведомления выключены.",
    "signed-out": "Сеанс на устройстве был завершён.",

    busy: "Push-служба была перегружена.",
    unreachable: "Не удалось связаться с push-службой.",
    "target-gone": "Подписки больше не существует.",
    rejected: "Push-служба его отклонила.",
    "not-allowed": "Серверу запрещено обращаться по этому адресу.",
    expired: "Срок отправки истёк.",
  },
});

/** @typedef {keyof typeof en} Word */
/** @typedef {{status: Word, skip?: Word, failure?: Word, code?: number}} Outcome */

/** @param {Outcome} outcome */
export function outcomeText({ status, skip, failure, code }) {
  // A page that was open during an upgrade may be told a cause that it has no words for.
  const sentences = [status, skip, failure].map((word) => (word && word in en ? t(word) : word));
  return [...sentences, code && t("code", { code })].filter(Boolean).join(" ");
}
