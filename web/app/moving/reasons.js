// Why an export cannot be read, or one of its attachments is left out.

import { explain } from "../i18n/common.js";

explain({
  en: {
    import_no_chat: "No chat was found. Give an export of WhatsApp, Telegram Desktop or Hagaki.",
    import_html: "This is Telegram’s export as HTML. Export again, in the format JSON.",
    import_empty: "The export holds no message that a person wrote.",
    import_damaged: "The export is damaged or cut short. Export or download it again.",
    import_encoding: "The text is not UTF-8. Use the file as it was exported.",
    import_clock:
      "The file’s words for morning and afternoon are not known. Set the phone to a 24-hour clock, and export again.",
    import_calendar: "The file’s dates cannot be read. Set the phone to the Gregorian calendar, and export again.",
    import_date_order: "Some of the file’s dates do not exist in that order.",
    import_inflated:
      "The ZIP file unpacks to too many times its size. If you trust it, unpack it and choose the folder.",
    import_too_many_files: "An export can hold at most {limit} files. Export a shorter period.",
    import_too_many_messages: "A chat can have at most {limit} messages. Export a shorter period.",
    import_absent: "It is not in the export.",
    import_unreadable: "It is damaged in the export.",
    import_file_gone: "The export was moved or changed. Choose it again.",
    moving_busy: "Other imports or exports are running. Try again when they have ended.",
  },
  ja: {
    import_no_chat: "チャットが見つかりません。WhatsApp、Telegram Desktop、Hagaki のエクスポートを選んでください。",
    import_html: "これは Telegram の HTML 形式のエクスポートです。JSON 形式でエクスポートし直してください。",
    import_empty: "このエクスポートには、人が書いたメッセージがありません。",
    import_damaged:
      "エクスポートが壊れているか、途中で切れています。もう一度エクスポートまたはダウンロードしてください。",
    import_encoding: "テキストが UTF-8 ではありません。エクスポートしたままのファイルを使ってください。",
    import_clock: "午前・午後の表記を読み取れません。端末を24時間表示にして、エクスポートし直してください。",
    import_calendar: "日付を読み取れません。端末を西暦にして、エクスポートし直してください。",
    import_date_order: "その順序では存在しない日付があります。",
    import_inflated:
      "ZIP ファイルの展開後のサイズが大きすぎます。信頼できる場合は、展開してフォルダーを選んでください。",
    import_too_many_files: "エクスポートに含められるファイルは{limit}件までです。期間を短くしてください。",
    import_too_many_messages: "取り込めるメッセージは{limit}件までです。期間を短くしてください。",
    import_absent: "エクスポートに含まれていません。",
    import_unreadable: "エクスポート内のファイルが壊れています。",
    import_file_gone: "エクスポートが移動または変更されました。選び直してください。",
    moving_busy: "ほかのインポートまたはエクスポートを実行中です。終わってからお試しください。",
  },
  ru: {
    import_no_chat: "Чат не найден. Укажите экспорт из WhatsApp, Telegram Desktop или Hagaki.",
    import_html: "Это экспорт Telegram в HTML. Повторите экспорт в формате JSON.",
    import_empty: "В экспорте нет сообщений, написанных людьми.",
    import_damaged: "Экспорт повреждён или оборван. Экспортируйте или скачайте его заново.",
    import_encoding: "Текст не в UTF-8. Возьмите файл в том виде, в каком он был экспортирован.",
    import_clock:
      "Не удалось понять обозначения времени суток. Включите на телефоне 24-часовой формат и повторите экспорт.",
    import_calendar: "Не удалось прочитать даты. Выберите на телефоне григорианский календарь и повторите экспорт.",
    import_date_order: "При таком порядке некоторых дат не существует.",
    import_inflated:
      "ZIP-файл распаковывается в слишком большой объём. Если вы ему доверяете, распакуйте его и выберите папку.",
    import_too_many_files: "Наибольшее число файлов в экспорте: {limit}. Выберите период покороче.",
    import_too_many_messages: "Наибольшее число сообщений в чате: {limit}. Выберите период покороче.",
    import_absent: "Этого нет в экспорте.",
    import_unreadable: "Файл в экспорте повреждён.",
    import_file_gone: "Экспорт перемещён или изменён. Выберите его заново.",
    moving_busy: "Сейчас идёт другой импорт или экспорт. Повторите, когда он закончится.",
  },
});
