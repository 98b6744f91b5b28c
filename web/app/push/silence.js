// What the room list says of a device, or a room, that will not ring.

import { scope } from "../state/account.js";
import { pick } from "../state/observe.js";
import { h, icon } from "../ui/dom.js";
import { lazy } from "../ui/lazy.js";
import { live } from "../ui/live.js";
import { ringing } from "./device.js";
import { t } from "./strings.js";

/** Holds the account that has closed the guide in this browser. */
export const GUIDED = `${scope}:guided`;

/**
 * Why this device will not ring, if it is known that it will not.
 * @returns {"server" | "lost" | "off" | "level" | null}
 */
export function silence() {
  const { device, permission, settled } = ringing;
  if (!device || !settled) return null;
  if (device.serverLevel === "none") return "server";
  if (!device.push) return device.pushLost ? "lost" : "off";
  if (device.push.type === "webpush" && permission !== "granted") return "lost";
  return device.level === "none" ? "level" : null;
}

/** @param {import("./index.js").Context} ctx */
export function showGuide(ctx) {
  void lazy(
    () => import("./guide.js"),
    (module) => module.openGuide(ctx),
  );
}

/** @param {import("./index.js").Context} ctx */
export function silenceNote(ctx) {
  return live(h("div", { class: "silence-place" }), () => {
    const cause = pick(silence);
    if (!cause) return null;
    const words = [icon("muted"), h("span", { class: "grow" }, t(cause))];
    if (cause === "server") return h("p", { class: "lasting row silence" }, words);
    const props = { type: "button", class: "lasting row silence", "data-key": "note", onclick: () => showGuide(ctx) };
    return h("button", props, words, h("strong", null, t("setUp")));
  });
}

/** @param {import("../net/types.js").Room} room */
export function mutedMark({ roomId, maxLevel }) {
  const muted = maxLevel === "none" || pick(() => ringing.rooms[roomId]?.level === "none");
  return muted && h("span", { class: "hint row", role: "img", "aria-label": t("muted") }, icon("muted"));
}
