import { translator } from "../i18n/index.js";

export const t = translator({
  en: {
    voice: "Voice message",
    asking: "Waiting for the microphone…",
    recording: "Recording",
    stop: "Stop",
    discard: "Discard",
    micRefused:
      "The microphone is blocked. Allow it for this site in the browser's settings, and for the browser in the system's, then try again.",
    micMissing: "This device has no microphone that the browser can find.",
    micBusy: "The microphone could not be started. Another app may be using it.",
    needsHTTPS: "Browsers record only on HTTPS, and this server is on plain HTTP. You can still attach a sound file.",
    cannotRecord: "This browser cannot record. You can still attach a sound file.",
    shareTo: "Share to a room",
  },
  ja: {
    voice: "ボイスメッセージ",
    asking: "マイクを待っています…",
    recording: "録音中",
    stop: "停止",
    discard: "破棄",
    micRefused:
      "マイクがブロックされています。ブラウザの設定でこのサイトに、端末の設定でブラウザにマイクを許可してから、もう一度お試しください。",
    micMissing: "この端末にはブラウザから使えるマイクがありません。",
    micBusy: "マイクを起動できませんでした。ほかのアプリが使用中の可能性があります。",
    needsHTTPS: "録音には HTTPS が必要ですが、このサーバーは HTTP です。音声ファイルの添付はできます。",
    cannotRecord: "このブラウザでは録音できません。音声ファイルの添付はできます。",
    shareTo: "共有先のルーム",
  },
  ru: {
    voice: "Голосовое сообщение",
    asking: "Ожидание микрофона…",
    recording: "Идёт запись",
    stop: "Остановить",
    discard: "Удалить",
    micRefused:
      "Микрофон заблокирован. Разрешите его этому сайту в настройках браузера, а браузеру — в настройках системы, и попробуйте снова.",
    micMissing: "Браузер не нашёл микрофон на этом устройстве.",
    micBusy: "Не удалось включить микрофон. Возможно, он занят другим приложением.",
    needsHTTPS: "Запись работает только по HTTPS, а этот сервер — по HTTP. Можно прикрепить звуковой файл.",
    cannotRecord: "Этот браузер не умеет записывать звук. Можно прикрепить звуковой файл.",
    shareTo: "В какую комнату отправить",
  },
});
