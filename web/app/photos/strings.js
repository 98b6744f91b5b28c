import { translator } from "../i18n/index.js";

export const t = translator({
  en: {
    photo: "Photo {number} of {count}",
    video: "Video {number} of {count}",
    file: "File",
    noPreview: "This browser cannot preview the file. It appears once it is sent.",
    notLoaded: "Not loaded. Retry",
    locationRemoved: "Location removed",
    metadataRemoved: "Metadata removed",
  },
  ja: {
    photo: "写真 {number} / {count}",
    video: "動画 {number} / {count}",
    file: "ファイル",
    noPreview: "このブラウザではプレビューできません。送信後に表示されます。",
    notLoaded: "読み込めません。再試行",
    locationRemoved: "位置情報を削除しました",
    metadataRemoved: "メタデータを削除しました",
  },
  ru: {
    photo: "Фото {number} из {count}",
    video: "Видео {number} из {count}",
    file: "Файл",
    noPreview: "Браузер не может показать этот файл. Он появится после отправки.",
    notLoaded: "Не загрузилось. Повторить",
    locationRemoved: "Геоданные удалены",
    metadataRemoved: "Метаданные удалены",
  },
});
