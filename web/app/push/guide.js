// The way from a silent device to one that has rung, in the steps that this device needs.

import { action, hint } from "../settings/controls.js";
import { ntfyDialog, sendTest, turnOn, warning } from "../settings/notifications/delivery.js";
import { t as delivery } from "../settings/notifications/delivery.strings.js";
import { deviceLevel } from "../settings/notifications/index.js";
import { styles as settingsStyles } from "../settings/styles.js";
import { observable, pick, untracked } from "../state/observe.js";
import { button, fill, h, icon, loadStyles, openDialog } from "../ui/dom.js";
import { follow, live } from "../ui/live.js";
import { ringing } from "./device.js";
import { t } from "./guide.strings.js";
import { GUIDED, silence } from "./silence.js";
import { obstacle } from "./subscription.js";

/** @typedef {import("../ui/dom.js").Child} Child */
/** @typedef {{actorId: string, outcome: HTMLElement, progress: {rang: boolean}, close: () => void}} Guide */
/** @typedef {{content: Child[], choices: Child[]}} Step */

export const styles = Promise.all([settingsStyles, loadStyles(new URL("guide.css", import.meta.url))]);

const STEPS = { install, allow, choose, listen };

/** @param {import("./index.js").Context} ctx */
export function openGuide(ctx) {
  const { actorId } = ctx.me;
  const outcome = h("p", { class: "hint outcome", role: "status" });
  const guide = { actorId, outcome, progress: observable({ rang: false }), close: () => dialog.close() };
  const [content, choices] = [h("div", { class: "stack" }), h("div", { class: "row wrap end" })];
  const foot = h("div", { class: "guide-foot stack" }, outcome, choices);
  const dialog = openDialog({ title: t("title"), class: "guide", sticky: true }, content, foot);
  dialog.addEventListener("close", () => localStorage.setItem(GUIDED, actorId));
  follow(content, () => {
    const name = pick(() => stepNow(guide));
    const step = untracked(() => STEPS[name](guide));
    const heading = h("h3", { tabindex: -1 }, t(name));
    fill(content, heading, step.content);
    fill(choices, step.choices);
    heading.focus();
  });
}

/**
 * The step follows from how things stand, so a change made elsewhere moves the guide on, or back.
 * @param {Guide} guide
 */
function stepNow({ progress }) {
  if (silence() === "off" || silence() === "lost") return obstacle() === "install" ? "install" : "allow";
  return progress.rang ? "listen" : "choose";
}

/** @type {(guide: Guide) => Step} */
function install({ close }) {
  const steps = /** @type {const} */ ([
    ["share", "tapShare"],
    ["plus", "tapAdd"],
    ["bell", "openIt"],
  ]).map(([mark, words]) => h("li", { class: "row" }, icon(mark), t(words)));
  return {
    content: [h("p", null, t("installWhy")), h("ol", { class: "stack guide-steps" }, steps)],
    choices: [button(t("understood"), close, "primary")],
  };
}

/** @type {(guide: Guide) => Step} */
function allow({ actorId, outcome, close }) {
  const about = live(h("div", { class: "mounted" }), () => {
    const blocked = obstacle();
    return blocked ? warning(delivery(blocked)) : h("p", null, t("allowWhy"));
  });
  const enable = action(t("allow"), () => turnOn(actorId, outcome), "primary");
  const otherWay = button(delivery("useNtfy"), ntfyDialog);
  const way = live(h("span", { class: "mounted" }), () => (obstacle() ? otherWay : enable));
  return { content: [about], choices: [button(t("later"), close), way] };
}

/** @type {(guide: Guide) => Step} */
function choose({ outcome, progress }) {
  const test = action(t("test"), async () => (progress.rang = await sendTest(outcome)), "primary");
  return { content: [ringing.device && deviceLevel(ringing.device, t("shows"))], choices: [test] };
}

/** @type {(guide: Guide) => Step} */
function listen({ outcome, close }) {
  outcome.textContent = "";
  return {
    content: [h("p", null, t("listenWhy")), hint(t("elsewhere"))],
    choices: [action(t("again"), () => sendTest(outcome)), button(t("done"), close, "primary")],
  };
}
