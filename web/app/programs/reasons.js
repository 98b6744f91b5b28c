import { explain } from "../i18n/common.js";

explain({
  en: {
    too_many_hooks: "A room can have at most {limit} hooks. Revoke one first.",
    bad_webhook_url:
      "The address must be public and start with https://, unless the server was started with --push-allow for it.",
  },
  ja: {
    too_many_hooks: "フックは 1 つのルームに {limit} 個までです。先にどれかを失効してください。",
    bad_webhook_url:
      "アドレスは https:// で始まる公開アドレスにしてください。それ以外は、サーバーの --push-allow で許可が必要です。",
  },
  ru: {
    too_many_hooks: "Вебхуков в комнате может быть не больше {limit}. Сначала отзовите один.",
    bad_webhook_url:
      "Адрес должен быть публичным и начинаться с https://, если только он не разрешён на сервере через --push-allow.",
  },
});
