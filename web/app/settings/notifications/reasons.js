import { explain } from "../../i18n/common.js";

explain({
  en: {
    bad_push_target:
      "This server cannot send there. A topic's address is public, starts with https:// and ends in a name of letters, digits, - and _. A token has no spaces.",
    too_many_spans: "Quiet hours can have at most {limit} spans.",
    span_without_days: "Choose at least one day for each span.",
    unknown_time_zone: "The server does not know this time zone. Choose another with the same time.",
  },
  ja: {
    bad_push_target:
      "このサーバーからはそこへ送信できません。トピックのアドレスは https:// で始まる公開アドレスで、末尾の名前は英数字と - と _ だけです。トークンに空白は使えません。",
    too_many_spans: "時間帯は {limit} 件までです。",
    span_without_days: "時間帯ごとに曜日を 1 つ以上選んでください。",
    unknown_time_zone: "サーバーがこのタイムゾーンを知りません。時刻が同じ別のものを選んでください。",
  },
  ru: {
    bad_push_target:
      "Сервер не может туда отправлять. Адрес темы должен быть публичным, начинаться с https:// и кончаться именем из латинских букв, цифр, - и _. В токене не бывает пробелов.",
    too_many_spans: "Интервалов может быть не больше {limit}.",
    span_without_days: "Выберите хотя бы один день для каждого интервала.",
    unknown_time_zone: "Сервер не знает этот часовой пояс. Выберите другой с тем же временем.",
  },
});
