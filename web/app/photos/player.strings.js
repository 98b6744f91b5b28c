import { translator } from "../i18n/index.js";

export const t = translator({
  en: {
    download: "Download",
    playVideo: "Play video",
    playVoice: "Play voice message",
    pause: "Pause",
    position: "Position",
    speed: "Speed",
    cannotPlay: "This browser cannot play this clip.",
    converting: "This browser cannot play this clip until the server has converted it.",
    interrupted: "The connection was lost.",
  },
  ja: {
    download: "ダウンロード",
    playVideo: "動画を再生",
    playVoice: "ボイスメッセージを再生",
    pause: "一時停止",
    position: "再生位置",
    speed: "再生速度",
    cannotPlay: "このブラウザでは再生できません。",
    converting: "サーバーでの変換が終わるまで、このブラウザでは再生できません。",
    interrupted: "接続が切れました。",
  },
  ru: {
    download: "Скачать",
    playVideo: "Смотреть видео",
    playVoice: "Слушать голосовое сообщение",
    pause: "Пауза",
    position: "Позиция",
    speed: "Скорость",
    cannotPlay: "Этот браузер не может это воспроизвести.",
    converting: "Браузер воспроизведёт это, когда сервер закончит преобразование.",
    interrupted: "Соединение прервалось.",
  },
});
