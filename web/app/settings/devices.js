// The devices that are signed in to one's account.

import { isolate, translator } from "../i18n/index.js";
import { api, path } from "../net/http.js";
import { confirmed, entries, entry, fetched, hint, when } from "./controls.js";

const t = translator({
  en: {
    about: "Revoking a device signs it out and stops its notifications.",
    unnamed: "Unnamed device",
    current: "This device",
    seen: "Last seen {time}",
    revoke: "Revoke",
    question: "{name} will be signed out, and its notifications will stop.",
  },
  ja: {
    about: "端末を解除すると、その端末はサインアウトされ、通知も止まります。",
    unnamed: "名前のない端末",
    current: "この端末",
    seen: "最終利用 {time}",
    revoke: "解除",
    question: "{name} はサインアウトされ、通知も止まります。",
  },
  ru: {
    about: "На отключённом устройстве сеанс завершается, а уведомления прекращаются.",
    unnamed: "Устройство без имени",
    current: "Это устройство",
    seen: "Последняя активность: {time}",
    revoke: "Отключить",
    question: "Сеанс на устройстве {name} завершится, а уведомления прекратятся.",
  },
});

/** @param {string | undefined} name */
export function deviceName(name) {
  return name || t("unnamed");
}

export function devicesPage() {
  return fetched(async (redraw) => {
    /** @type {{devices: {deviceId: string, name: string, lastSeenAt: string, current: boolean}[]}} */
    const { devices } = await api.get("/devices");
    const lines = devices.map(({ deviceId, name, lastSeenAt, current }) => {
      const title = deviceName(name);
      const revoke = confirmed(t("revoke"), t("question", { name: isolate(title) }), () =>
        api.delete(path`/devices/${deviceId}`).then(redraw),
      );
      const detail = hint(t("seen", { time: when(lastSeenAt) }));
      return entry({ title, tags: [current && t("current")], detail }, !current && revoke);
    });
    return [hint(t("about")), entries(lines)];
  });
}
