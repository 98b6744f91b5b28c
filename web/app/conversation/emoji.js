// Choosing any emoji. The choices come from the browser's own Unicode tables, so no list is shipped.
// Skin tones and joined sequences are typed, with the system's emoji keyboard.

import { field, form, h, loadStyles, openDialog } from "../ui/dom.js";
import { t } from "./emoji.strings.js";
import { isEmoji } from "./text.js";

export const styles = loadStyles(new URL("emoji.css", import.meta.url));

/** Unicode's blocks, cut by subject. An emoji goes in the first group that has it. */
const GROUPS = /** @type {const} */ ([
  ["faces", "1f600-1f637 1f641-1f644 1f910-1f917 1f920-1f925 1f927-1f92f 1f970-1f97a 1f9d0 1fae0-1faef 2639-263a"],
  ["hearts", "2763-2764 1f48b-1f49f 1f5a4 1f90d-1f90e 1f9e1 1fa75-1fa77 1f4af"],
  ["people", "1f446-1f450 270a-270d 1f918-1f91f 1f90c 1f90f 1faf0-1faf8 1f4aa 1f645-1f64f 1f464-1f487 1f9cd-1f9df"],
  ["nature", "1f400-1f43f 1f980-1f9ae 1f638-1f640 1f331-1f344 1fab0-1fabf 1f300-1f32c 2600-2604 26c4-26c8 2744"],
  ["food", "1f345-1f37f 1f32d-1f330 1f950-1f96f 1f9c0-1f9cb 1fad0-1fadf 2615"],
  ["activities", "1f380-1f3d3 26bd-26be 1f938-1f94f 1f3f8-1f3f9"],
  ["travel", "1f680-1f6ff 1f3d4-1f3f0 1f5fa-1f5ff 2708 26ea-26fd"],
  ["things", "1f300-1faff 2300-2b55"],
]);

/** @param {string} ranges */
function emojiIn(ranges) {
  return ranges.split(" ").flatMap((range) => {
    const [first, last = first] = range.split("-").map((hex) => parseInt(hex, 16));
    return Array.from({ length: last - first + 1 }, (_, step) => String.fromCodePoint(first + step))
      .filter((one) => /\p{Emoji}/u.test(one) && !/\p{Emoji_Component}/u.test(one))
      .map((one) => (/\p{Emoji_Presentation}/u.test(one) ? one : `${one}\ufe0f`));
  });
}

/**
 * @param {string[]} recent
 * @param {(emoji: string) => unknown} choose
 * @param {() => unknown} lasts whether the message is still there
 */
export function openEmoji(recent, choose, lasts) {
  /** @param {string} emoji */
  function done(emoji) {
    dialog.close();
    choose(emoji);
  }
  const typed = h("input", { autocomplete: "off", required: true });
  async function submit() {
    const emoji = typed.value.trim();
    if (!isEmoji(emoji)) throw new Error(t("notEmoji"));
    done(emoji);
  }
  const typing = form(t("react"), submit, field(t("type"), typed));
  typing.classList.add("inline");

  const shown = new Set();
  const groups = GROUPS.map(([name, ranges]) => {
    const emoji = emojiIn(ranges).filter((one) => !shown.has(one));
    for (const one of emoji) shown.add(one);
    return grid(t(name), emoji, done);
  });
  const content = h("div", { class: "stack" }, typing, recent.length > 0 && grid(t("recent"), recent, done), groups);
  const dialog = openDialog({ title: t("title"), class: "emoji-picker", while: lasts }, content);
}

/**
 * Tab stops once in a group, and the arrow keys move within it.
 * @param {string} title
 * @param {string[]} emoji
 * @param {(emoji: string) => void} choose
 */
function grid(title, emoji, choose) {
  const buttons = emoji.map((one, index) =>
    h("button", { type: "button", tabindex: index === 0 ? 0 : -1, onclick: () => choose(one) }, one),
  );
  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const across = buttons.filter((one) => one.offsetTop === buttons[0].offsetTop).length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key];
    if (!step) return;
    event.preventDefault();
    const from = buttons.findIndex((one) => one === event.target);
    if (!buttons[from + step]) return;
    buttons[from].tabIndex = -1;
    buttons[from + step].tabIndex = 0;
    buttons[from + step].focus();
  }
  return h(
    "div",
    { role: "group", "aria-label": title },
    h("h3", { class: "subheading" }, title),
    h("div", { class: "emoji-choices", onkeydown }, buttons),
  );
}
