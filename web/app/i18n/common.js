// Words that every screen uses, and what each failure means to a person.

import { ApiError } from "../net/http.js";
import { locale, translator } from "./index.js";

export const t = translator({
  en: { close: "Close", cancel: "Cancel", save: "Save", loading: "Loading…", retry: "Retry" },
  ja: { close: "閉じる", cancel: "キャンセル", save: "保存", loading: "読み込み中…", retry: "再試行" },
  ru: { close: "Закрыть", cancel: "Отмена", save: "Сохранить", loading: "Загрузка…", retry: "Повторить" },
});

const en = {
  offline: "The server cannot be reached. Check your connection.",
  invalid: "The server did not accept this.",
  unsupported_version: "This page is out of date. Reload it.",
  unauthenticated: "You are not signed in.",
  forbidden: "You are not allowed to do this.",
  not_found: "This no longer exists, or you cannot see it.",
  conflict: "This clashes with something that already exists.",
  too_large: "This is too large for the server.",
  unsupported_media: "This file is not a picture that Hagaki can read.",
  attachment_unavailable: "A photo is no longer on the server.",
  quota_exceeded: "There is no storage left for photos.",
  rate_limited: "Too many attempts. Wait a moment.",
  unavailable: "The server is not available just now.",
};

const failure = translator({
  en,
  ja: {
    offline: "サーバーに接続できません。通信状況を確認してください。",
    invalid: "サーバーに受け付けられませんでした。",
    unsupported_version: "このページは古くなっています。再読み込みしてください。",
    unauthenticated: "サインインしていません。",
    forbidden: "この操作を行う権限がありません。",
    not_found: "すでに存在しないか、表示する権限がありません。",
    conflict: "すでにあるものと重複しています。",
    too_large: "サーバーの上限を超えています。",
    unsupported_media: "このファイルは Hagaki で読める画像ではありません。",
    attachment_unavailable: "写真がサーバーに残っていません。",
    quota_exceeded: "写真の保存容量がいっぱいです。",
    rate_limited: "試行が多すぎます。少しお待ちください。",
    unavailable: "現在サーバーを利用できません。",
  },
  ru: {
    offline: "Сервер недоступен. Проверьте подключение.",
    invalid: "Сервер не принял запрос.",
    unsupported_version: "Страница устарела. Обновите её.",
    unauthenticated: "Вы не вошли в систему.",
    forbidden: "У вас нет прав на это действие.",
    not_found: "Этого больше нет, или у вас нет доступа.",
    conflict: "Такое уже существует.",
    too_large: "Превышен предел, заданный на сервере.",
    unsupported_media: "Hagaki не может прочитать этот файл как изображение.",
    attachment_unavailable: "Фотографии больше нет на сервере.",
    quota_exceeded: "Место для фотографий закончилось.",
    rate_limited: "Слишком много попыток. Подождите немного.",
    unavailable: "Сервер сейчас недоступен.",
  },
});

/**
 * A failure in the reader's language. The server's own words name the field or the limit, so they
 * are kept: alone in English, and after the translation otherwise.
 * @param {unknown} error
 */
export function errorText(error) {
  if (!(error instanceof ApiError)) return error instanceof Error ? error.message : String(error);
  if (!(error.code in en)) return error.message;
  const meaning = failure(/** @type {keyof typeof en} */ (error.code));
  if (!error.message) return meaning;
  if (locale !== "en") return `${meaning} (${error.message})`;
  return error.message[0].toUpperCase() + error.message.slice(1);
}
