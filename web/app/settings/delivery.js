// How notifications reach this device: by Web Push, or through an ntfy topic.

import { t as common } from "../i18n/common.js";
import { translator } from "../i18n/index.js";
import { api } from "../net/http.js";
import { enablePush, obstacle, unsubscribe } from "../push/subscription.js";
import { button, field, form, h, icon, openDialog } from "../ui/dom.js";
import { action, fetched, section } from "./controls.js";
import { outcomeText } from "./outcome.js";

/** @typedef {import("../push/subscription.js").Device} Device */

const t = translator({
  en: {
    title: "Delivery",
    off: "Push is off. This device hears of messages only while Hagaki is open.",
    webpush: "Push is on, encrypted, through {host}.",
    ntfy: "Notifications go to an ntfy topic at {host}. That server can read them.",
    feed: "Notifications go to a program that reads this device's feed.",
    insecure:
      "Push cannot work here: this page came over plain HTTP, and browsers allow push only over HTTPS. Ask whoever runs this server for HTTPS, or use an ntfy topic.",
    install:
      "On an iPhone or iPad, push works only from the Home Screen. Choose Share, then Add to Home Screen, and open Hagaki from there.",
    unsupported: "This browser has no Web Push. An ntfy topic works without it.",
    denied: "Notifications are blocked for this site. Allow them in the browser's site settings.",
    notGranted: "The browser did not give permission for notifications.",
    noService: "The browser could not subscribe with its push service. An ntfy topic works without it.",
    enable: "Turn on push",
    disable: "Turn off",
    useNtfy: "Use an ntfy topic",
    test: "Send a test",
    sending: "Sending…",
    warning:
      "A topic is not encrypted. The ntfy server can read every notification, and so can anyone who knows the name of an open topic. At the content-free level they learn only that a message came, and when.",
    topic: "Topic address",
    topicHint: "Subscribe to the same topic in the ntfy app. Choose a name that nobody can guess.",
    token: "Access token (optional)",
  },
  ja: {
    title: "配信",
    off: "プッシュ通知はオフです。Hagaki を開いている間だけメッセージに気づけます。",
    webpush: "プッシュ通知はオンです。{host} 経由で暗号化して届きます。",
    ntfy: "通知は {host} の ntfy トピックに送られます。そのサーバーは通知を読めます。",
    feed: "通知は、この端末のフィードを読むプログラムに送られます。",
    insecure:
      "このページは暗号化されていない HTTP で開かれているため、プッシュ通知を使えません。ブラウザーは HTTPS でのみ許可します。サーバーの管理者に HTTPS を依頼するか、ntfy トピックを使ってください。",
    install:
      "iPhone と iPad では、ホーム画面から開いたときだけプッシュ通知を使えます。「共有」から「ホーム画面に追加」を選び、そこから Hagaki を開いてください。",
    unsupported: "このブラウザーは Web Push に対応していません。ntfy トピックなら使えます。",
    denied: "このサイトの通知はブロックされています。ブラウザーのサイト設定で許可してください。",
    notGranted: "ブラウザーで通知が許可されませんでした。",
    noService: "ブラウザーがプッシュサービスに登録できませんでした。ntfy トピックなら使えます。",
    enable: "プッシュ通知をオンにする",
    disable: "オフにする",
    useNtfy: "ntfy トピックを使う",
    test: "テスト通知を送る",
    sending: "送信中…",
    warning:
      "トピックは暗号化されません。ntfy サーバーはすべての通知を読めます。公開トピックなら、名前を知っている人も読めます。「内容なし」では、メッセージが届いたこととその時刻だけが伝わります。",
    topic: "トピックのアドレス",
    topicHint: "ntfy アプリで同じトピックを購読してください。推測されにくい名前にしてください。",
    token: "アクセストークン（任意）",
  },
  ru: {
    title: "Доставка",
    off: "Push-уведомления выключены. Устройство узнаёт о сообщениях, только пока открыт Hagaki.",
    webpush: "Push-уведомления включены и идут в зашифрованном виде через {host}.",
    ntfy: "Уведомления идут в тему ntfy на {host}. Этот сервер может их читать.",
    feed: "Уведомления получает программа, которая читает ленту этого устройства.",
    insecure:
      "Push-уведомления здесь невозможны: страница открыта по обычному HTTP, а браузеры разрешают их только по HTTPS. Попросите администратора включить HTTPS или используйте тему ntfy.",
    install:
      "На iPhone и iPad push-уведомления работают только с экрана «Домой». Нажмите «Поделиться», затем «На экран „Домой“» и откройте Hagaki оттуда.",
    unsupported: "В этом браузере нет Web Push. Тема ntfy работает и без него.",
    denied: "Уведомления для этого сайта заблокированы. Разрешите их в настройках сайта в браузере.",
    notGranted: "Браузер не дал разрешения на уведомления.",
    noService: "Браузер не смог подписаться в своей push-службе. Тема ntfy работает и без неё.",
    enable: "Включить push",
    disable: "Выключить",
    useNtfy: "Использовать тему ntfy",
    test: "Отправить пробное",
    sending: "Отправка…",
    warning:
      "Тема не шифруется. Сервер ntfy может прочитать каждое уведомление, как и любой, кто знает имя открытой темы. На уровне «Без содержания» они узнают только сам факт и время сообщения.",
    topic: "Адрес темы",
    topicHint: "Подпишитесь на ту же тему в приложении ntfy. Выберите имя, которое нельзя угадать.",
    token: "Токен доступа (необязательно)",
  },
});

/** @param {string} text */
function warning(text) {
  return h("p", { class: "warning" }, icon("alert"), text);
}

/** @param {import("./index.js").Context} ctx */
export function delivery(ctx) {
  const content = fetched(async (redraw) => {
    /** @type {Device} */
    const device = await api.get("/device");
    const { push } = device;
    const blocked = obstacle();
    const outcome = h("p", { class: "hint", role: "status" });

    async function enable() {
      try {
        if (await enablePush(ctx.me.actorId, device)) await redraw();
        else outcome.textContent = t(obstacle() ?? "notGranted");
      } catch (error) {
        if (!(error instanceof DOMException)) throw error;
        outcome.textContent = t("noService");
      }
    }
    async function disable() {
      await api.delete("/device/push");
      await unsubscribe();
      await redraw();
    }
    async function test() {
      outcome.textContent = t("sending");
      const sent = api.post("/device/push/test");
      outcome.textContent = outcomeText(await sent.finally(() => (outcome.textContent = "")));
    }

    const choices = push
      ? [action(t("test"), test), action(t("disable"), disable)]
      : [!blocked && action(t("enable"), enable, "primary"), button(t("useNtfy"), () => ntfyDialog(redraw))];
    return [
      h("p", null, push ? t(push.type, { host: push.host ?? "" }) : t("off")),
      blocked && push?.type !== "ntfy" && warning(t(blocked)),
      h("div", { class: "row wrap" }, choices, outcome),
    ];
  });
  return section(t("title"), content);
}

/** @param {() => Promise<void>} redraw */
function ntfyDialog(redraw) {
  const endpoint = h("input", { type: "url", required: true, placeholder: "https://ntfy.example/…" });
  const token = h("input", { type: "password", autocomplete: "off" });
  async function save() {
    await api.put("/device/push", {
      type: "ntfy",
      endpoint: endpoint.value,
      token: token.value.trim() || undefined,
    });
    dialog.close();
    await redraw();
  }
  const fields = [field(t("topic"), endpoint, t("topicHint")), field(t("token"), token)];
  const dialog = openDialog({ title: t("useNtfy") }, form(common("save"), save, warning(t("warning")), fields));
}
