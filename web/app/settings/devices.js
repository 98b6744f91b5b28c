// The devices that are signed in to one's account, and adding another by a code.

import "../entry/reasons.js";
import { shareLink } from "../entry/share.js";
import { isolate } from "../i18n/index.js";
import { api, path } from "../net/http.js";
import { button, fill, form, h, toast } from "../ui/dom.js";
import { action, confirmed, entries, entry, fetched, hint, when } from "./controls.js";
import { t } from "./devices.strings.js";
import { renameButton } from "./rename.js";

/** @typedef {{deviceId: string, name: string, createdAt: string, lastSeenAt: string, current: boolean}} Device */

const POLL = 1000;

/** @param {string | undefined} name */
export function deviceName(name) {
  return name && name !== "Unnamed device" ? name : t("unnamed");
}

/** @returns {Promise<Device[]>} with namesakes numbered from the oldest */
export async function namedDevices() {
  /** @type {{devices: Device[]}} */
  const { devices } = await api.get("/devices");
  return devices.map((device) => {
    const older = devices.filter(({ name, deviceId }) => name === device.name && deviceId < device.deviceId).length;
    return { ...device, name: deviceName(device.name) + (older > 0 ? ` (${older + 1})` : "") };
  });
}

export function devicesPage() {
  return fetched(async (redraw) => {
    const lines = (await namedDevices()).map(({ deviceId, name, createdAt, lastSeenAt, current }) => {
      const device = path`/devices/${deviceId}`;
      const revoke = () => api.delete(device).then(redraw);
      const detail = [hint(t("seen", { time: when(lastSeenAt) })), hint(t("added", { time: when(createdAt) }))];
      return entry(
        { title: name, tags: [current && t("current")], detail },
        renameButton(name, (name) => api.patch(device, { name }).then(redraw)),
        !current && confirmed(t("revoke"), t("question", { name: isolate(name) }), revoke),
      );
    });
    const add = action(t("add"), () => addDevice().then(redraw), "primary");
    return [hint(t("about")), h("div", null, add), entries(lines)];
  });
}

/** Shows a code and follows it, until the new device is in or the dialog is closed. */
async function addDevice() {
  const { url } = await api.post("/me/device-code");
  const dialog = shareLink({ title: t("add"), url, note: t("scan") });
  const body = /** @type {Element} */ (dialog.querySelector(".dialog-body"));
  let shown = "open";
  let agreed = false;

  /** @param {{deviceName: string, number: string}} claim */
  function ask({ deviceName: name, number }) {
    async function confirm() {
      await api.post("/me/device-code/confirm", { number });
      agreed = true;
    }
    const refuse = button(t("refuse"), () => dialog.close());
    const question = [
      h("p", { role: "alert" }, t("wants", { name: isolate(deviceName(name)) })),
      h("p", { class: "match-number" }, number),
    ];
    fill(body, h("div", { class: "stack" }, form(t("confirm"), confirm, question), refuse));
    refuse.focus();
  }

  while (dialog.open) {
    const code = await api.get("/me/device-code").catch(() => ({ state: shown }));
    if (code.state === "none") {
      dialog.close();
      return toast(t(agreed ? "isAdded" : "expired"));
    }
    if (code.state === "claimed" && shown === "open") ask(code);
    shown = code.state;
    await new Promise((resolve) => {
      setTimeout(resolve, POLL);
      dialog.onclose = resolve;
    });
  }
  if (!agreed) await api.delete("/me/device-code");
}
