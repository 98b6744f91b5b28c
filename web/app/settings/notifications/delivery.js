// How notifications reach this device: by Web Push, or through an ntfy topic.

import { t as common } from "../../i18n/common.js";
import { api } from "../../net/http.js";
import { loadDevice, ringing } from "../../push/device.js";
import { enablePush, obstacle, unsubscribe } from "../../push/subscription.js";
import { pick } from "../../state/observe.js";
import { button, field, form, h, icon, openDialog } from "../../ui/dom.js";
import { live } from "../../ui/live.js";
import { action, section } from "../controls.js";
import { t } from "./delivery.strings.js";
import { outcomeText } from "./outcome.js";
import "./reasons.js";

/** @param {string} text */
export function warning(text) {
  return h("p", { class: "warning" }, icon("alert"), text);
}

/**
 * Turns Web Push on, in answer to a press.
 * @param {string} actorId
 * @param {HTMLElement} outcome is told why not
 */
export async function turnOn(actorId, outcome) {
  outcome.textContent = "";
  try {
    if (!(await enablePush(actorId))) outcome.textContent = obstacle() ? "" : t("notGranted");
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
    outcome.textContent = t("noService");
  }
}

/**
 * @param {HTMLElement} outcome is told how it went
 * @returns {Promise<boolean>} whether the push service took it
 */
export async function sendTest(outcome) {
  outcome.textContent = t("sending");
  const answer = await api.post("/device/push/test").finally(() => (outcome.textContent = ""));
  outcome.textContent = outcomeText(answer);
  if (answer.status !== "delivered") await loadDevice();
  return answer.status === "delivered";
}

/** @param {import("../index.js").Context} ctx */
export function delivery(ctx) {
  const outcome = h("p", { class: "hint outcome", role: "status" });
  async function turnOff() {
    outcome.textContent = "";
    await api.delete("/device/push");
    await unsubscribe();
    await loadDevice();
  }
  const content = live(h("div", { class: "mounted" }), () => {
    const [push, lost] = [pick(() => ringing.device?.push), pick(() => ringing.device?.pushLost)];
    const blocked = obstacle();
    const first = push
      ? action(t("test"), () => sendTest(outcome))
      : !blocked && action(t("enable"), () => turnOn(ctx.me.actorId, outcome), "primary");
    const second = push ? action(t("disable"), turnOff) : button(t("useNtfy"), ntfyDialog);
    if (first) first.dataset.key = "first";
    second.dataset.key = "second";
    return [
      h("p", null, push ? t(push.type, { host: push.host ?? "" }) : t("off")),
      !push && lost && warning(t(lost)),
      blocked && push?.type !== "ntfy" && warning(t(blocked)),
      h("div", { class: "row wrap" }, first, second),
    ];
  });
  return section(t("title"), content, outcome);
}

export function ntfyDialog() {
  const endpoint = h("input", { type: "url", required: true, placeholder: "https://ntfy.example/…" });
  const token = h("input", { type: "password", autocomplete: "off" });
  async function save() {
    await api.put("/device/push", {
      type: "ntfy",
      endpoint: endpoint.value,
      token: token.value.trim() || undefined,
    });
    dialog.close();
    await loadDevice();
  }
  const fields = [field(t("topic"), endpoint, t("topicHint")), field(t("token"), token)];
  const dialog = openDialog({ title: t("useNtfy") }, form(common("save"), save, warning(t("warning")), fields));
}
