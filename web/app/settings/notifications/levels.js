// The four notification levels, the five who choose among them, and the control for choosing.

import { h, uniqueId } from "../../ui/dom.js";
import { saver } from "../controls.js";
import { decided, levelName, meaning } from "./levels.strings.js";

/** @typedef {import("../../push/device.js").Level} Level */
/** @typedef {"server" | "room" | "sensitive" | "member" | "device"} Decider */

/** @type {Level[]} */
export const LEVELS = ["none", "content-free", "sender", "preview"];

/**
 * Says which level won, and who chose it.
 * @param {{level: Level, reason: Decider}} decision
 */
export function verdict({ level, reason }) {
  // At the top level all five agree, and the protocol names the first.
  return decided(level === "preview" ? "nobody" : reason, { level: levelName(level) });
}

/**
 * Radio buttons that save themselves.
 * @param {string} legend
 * @param {Level} held
 * @param {(level: Level) => Promise<unknown>} save
 */
export function levelPicker(legend, held, save) {
  const name = uniqueId();
  const change = saver(held, save, (level) => (radios[LEVELS.indexOf(level)].checked = true));
  const radios = LEVELS.map((level) =>
    h("input", {
      type: "radio",
      name,
      checked: level === held,
      "aria-label": levelName(level),
      "aria-describedby": `${name}-${level}`,
      onchange: () => change(level),
    }),
  );
  const choices = LEVELS.map((level, i) => {
    const note = h("span", { class: "hint", id: `${name}-${level}` }, meaning(level));
    const text = h("span", { class: "lines" }, h("strong", null, levelName(level)), note);
    return h("label", { class: "row" }, radios[i], text);
  });
  return h("fieldset", { class: "levels" }, h("legend", null, legend), choices);
}
