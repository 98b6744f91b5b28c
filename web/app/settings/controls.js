// The parts that settings pages are made of.

import { errorText, t as common } from "../i18n/common.js";
import { locale } from "../i18n/index.js";
import { button, confirmDialog, field, fill, h, openDialog, report, toast, uniqueId } from "../ui/dom.js";
import { follow } from "../ui/live.js";
import { t } from "./strings.js";

/** @typedef {import("../ui/dom.js").Children} Children */

/**
 * @param {string} title
 * @param {...Children} children
 */
export function section(title, ...children) {
  return h("section", { class: "stack setting" }, h("h3", null, title), ...children);
}

/** @param {Children} text */
export function hint(text) {
  return h("p", { class: "hint" }, text);
}

/**
 * Content that comes from the server. It is fetched again when its page returns, and when anything
 * changes that `draw` read before its first await, unless that would wipe a form in use. `draw` is
 * also handed a way to draw it again after a change.
 * @param {(redraw: () => Promise<void>) => Promise<Children>} draw
 */
export function fetched(draw) {
  const place = h("div", { class: "stack fetched", tabindex: -1 }, hint(common("loading")));
  let latest = 0;
  const inUse = formUse(place);
  async function redraw() {
    const turn = ++latest;
    inUse.now = false;
    const content = await draw(redraw).catch((error) => [
      h("p", { class: "error", role: "alert" }, errorText(error)),
      h("div", null, button(common("retry"), redraw)),
    ]);
    if (turn !== latest) return;
    const focused = place.contains(document.activeElement);
    fill(place, content);
    // The keyboard would otherwise start again from the top of the page.
    if (focused) place.focus({ preventScroll: true });
  }
  return follow(place, () => inUse.now || redraw());
}

/**
 * Notes when a form inside an element is typed in or pressed, and so may hold something unsaved.
 * @param {HTMLElement} element
 */
export function formUse(element) {
  const use = { now: false };
  /** @param {Event} event */
  const note = ({ target }) => (use.now ||= target instanceof Element && Boolean(target.closest("form")));
  for (const type of ["input", "click"]) element.addEventListener(type, note, true);
  return use;
}

/**
 * A button whose work runs once at a time, and whose failure is shown.
 * @param {string} label
 * @param {() => Promise<unknown>} work
 * @param {string} [kind]
 */
export function action(label, work, kind) {
  const control = button(label, run, kind);
  async function run() {
    if (control.ariaDisabled) return;
    // Unlike `disabled`, this keeps the focus.
    control.ariaDisabled = "true";
    await work().catch(report);
    control.ariaDisabled = null;
  }
  return control;
}

/**
 * An action that cannot be undone, and so asks first.
 * @param {string} label
 * @param {string} consequence
 * @param {() => Promise<unknown>} work
 */
export function confirmed(label, consequence, work) {
  const ask = () => confirmDialog({ title: label, text: consequence, action: label });
  return action(label, async () => (await ask()) && work(), "small danger");
}

/**
 * Saves a control's values in the order chosen. If the last is refused, the control goes back to
 * what the server holds, so that it never shows a privacy setting that is not in force.
 * @template T
 * @param {T} held
 * @param {(value: T) => Promise<unknown>} save
 * @param {(value: T) => unknown} show
 * @returns {(value: T) => void}
 */
export function saver(held, save, show) {
  let queue = Promise.resolve();
  return (value) => {
    const mine = queue.then(async () => {
      try {
        await save(value);
        held = value;
      } catch (error) {
        report(error);
      }
      if (queue === mine) show(held);
    });
    queue = mine;
  };
}

/**
 * A switch that saves itself.
 * @param {{label: string, hint: string, on: boolean}} setting
 * @param {(on: boolean) => Promise<unknown>} save
 */
export function toggle(setting, save) {
  const note = h("span", { class: "hint", id: uniqueId() }, setting.hint);
  const name = h("strong", { id: uniqueId() }, setting.label);
  const change = saver(setting.on, save, (on) => (input.checked = on));
  const input = h("input", {
    type: "checkbox",
    role: "switch",
    checked: setting.on,
    "aria-labelledby": name.id,
    "aria-describedby": note.id,
    onchange: () => change(input.checked),
  });
  return h("label", { class: "toggle row" }, h("span", { class: "grow lines" }, name, note), input);
}

/**
 * @param {[value: string, label: string][]} options
 * @param {string} chosen
 */
export function select(options, chosen) {
  return h(
    "select",
    null,
    options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );
}

/**
 * A line of a list. Its buttons are described by its title, since every line has the same ones.
 * @param {{lead?: Children, title: string, tags?: (string | false)[], detail: Children}} about
 * @param {...(HTMLElement | false)} actions
 */
export function entry({ lead, title, tags = [], detail }, ...actions) {
  const name = h("bdi", { id: uniqueId() }, title);
  for (const control of actions) if (control) control.setAttribute("aria-describedby", name.id);
  const labels = tags.map((tag) => tag && h("span", { class: "tag" }, tag));
  const text = h("div", { class: "grow lines" }, h("strong", null, name, labels), detail);
  return h(
    "li",
    { class: "listing" },
    h("div", { class: "row" }, lead, text),
    actions.some(Boolean) && h("div", { class: "row end" }, actions),
  );
}

/**
 * @param {HTMLElement[]} lines
 * @param {string} [whenEmpty]
 */
export function entries(lines, whenEmpty) {
  return lines.length > 0 ? h("ul", null, lines) : hint(whenEmpty);
}

/**
 * Shows a link or a token that the server will not show again.
 * @param {{title: string, label: string, value: string, note: string}} secret
 * @param {...Children} before
 */
export function reveal({ title, label, value, note }, ...before) {
  const content = copyable(label, value, note);
  return openDialog({ title, sticky: true }, h("div", { class: "stack" }, ...before, content));
}

/**
 * A field to copy from, and its button.
 * @param {string} label
 * @param {string} value
 * @param {string} note
 */
export function copyable(label, value, note) {
  const input = h("input", { value, readonly: true, onfocus: () => input.select() });
  async function copy() {
    input.focus();
    try {
      await navigator.clipboard.writeText(value);
      toast(t("copied"));
    } catch {
      // Plain HTTP has no clipboard.
      toast(t("selected"));
    }
  }
  return [field(label, input, note), button(t("copy"), copy, "primary")];
}

const dateAndTime = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "short" });

/** @param {string} time */
export function when(time) {
  return dateAndTime.format(new Date(time));
}
