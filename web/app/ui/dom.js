// Builds elements. Strings only ever become text nodes, so users' text stays text.

import { errorText, t } from "../i18n/common.js";
import { enterOverlay, topOverlay } from "./history.js";
import { icon } from "./icons.js";
import { fill, follow, live } from "./live.js";

export { fill, icon };

/** @typedef {import("./live.js").Child} Child */
/** @typedef {import("./live.js").Children} Children */
/** @typedef {string | (() => string)} Words fixed, or following the state that they read */

/**
 * @typedef {object} Overlay
 * @property {() => unknown} [while] it closes once this is falsy, as when what it is about has gone
 * @property {boolean} [sticky] a click beside it does not close it
 */

/**
 * Makes an element. In `props`, `onclick` and its kin add listeners, `style` is an object of CSS
 * properties (the Content-Security-Policy refuses the attribute), and the rest are attributes:
 * `true` sets an empty one, and `false`, `null` and `undefined` set none.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Record<string, unknown> | null} [props]
 * @param {...Children} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function h(tag, props, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(props ?? {})) {
    if (value === false || value === null || value === undefined) continue;
    if (name.startsWith("on")) {
      element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    } else if (name === "style") {
      for (const [property, setting] of Object.entries(value)) {
        element.style.setProperty(property, String(setting));
      }
    } else {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  fill(element, ...children);
  return element;
}

/**
 * @param {Children} label
 * @param {(event: MouseEvent) => unknown} onclick
 * @param {string} [kind] any of "primary", "danger" and "small"
 */
export function button(label, onclick, kind = "") {
  return h("button", { type: "button", class: `button ${kind}`, onclick }, label);
}

/**
 * @param {import("./icons.js").IconName} name
 * @param {string} label
 * @param {(event: MouseEvent) => unknown} onclick
 */
export function iconButton(name, label, onclick) {
  const props = { type: "button", class: "icon-button", "aria-label": label, title: label };
  return h("button", { ...props, onclick }, icon(name));
}

let lastId = 0;

/** An ID that no other element has. */
export function uniqueId() {
  return `id-${++lastId}`;
}

/**
 * A control under its label.
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string} [hint]
 */
export function field(label, control, hint) {
  control.id ||= uniqueId();
  const note = hint ? h("p", { class: "hint", id: uniqueId() }, hint) : null;
  if (note) control.setAttribute("aria-describedby", note.id);
  return h("div", { class: "field" }, h("label", { for: control.id }, label), control, note);
}

/**
 * A form that runs one submission at a time, and shows why it failed.
 * @param {string} submitLabel
 * @param {() => Promise<unknown>} submit
 * @param {...Children} children
 */
export function form(submitLabel, submit, ...children) {
  const problem = h("p", { class: "error", role: "alert" });
  let busy = false;
  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (busy) return;
    busy = true;
    problem.textContent = "";
    try {
      await submit();
    } catch (error) {
      problem.textContent = errorText(error);
    } finally {
      busy = false;
    }
  }
  const action = h("button", { class: "button primary" }, submitLabel);
  return h("form", { class: "stack", onsubmit }, ...children, problem, action);
}

/**
 * A person's or a room's initial, on a colour that its ID decides.
 * @param {string} id
 * @param {string} name
 */
export function avatar(id, name) {
  const hue = [...id].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 360, 7);
  const [initial] = new Intl.Segmenter().segment(name.trim());
  return h("span", {
    class: "avatar",
    "aria-hidden": "true",
    "data-initial": initial?.segment.toUpperCase(),
    style: { "--hue": hue },
  });
}

/**
 * Shows a dialog as modal, with an entry in the history, and removes it once it closes.
 * @param {HTMLDialogElement} dialog
 * @param {Overlay} [options]
 */
export function showModal(dialog, { while: lasts, sticky = false } = {}) {
  // A drag that starts inside, to select text, may end on the backdrop.
  let pressedOutside = false;
  dialog.addEventListener("pointerdown", (event) => (pressedOutside = event.target === dialog));
  dialog.addEventListener("input", () => (sticky = true));
  dialog.addEventListener("click", (event) => {
    if (pressedOutside && event.target === dialog && !sticky) dialog.close();
  });
  dialog.addEventListener("close", () => {
    dialog.remove();
    placeToast();
  });
  document.body.append(dialog);
  dialog.showModal();
  enterOverlay(dialog);
  if (lasts) follow(dialog, () => lasts() || dialog.close());
  return dialog;
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Words} words
 */
function saying(element, words) {
  return live(element, () => (typeof words === "string" ? words : words()));
}

/**
 * Opens a titled dialog. A wide one fills a phone's screen.
 * @param {Overlay & {title: Words, wide?: boolean, class?: string}} options
 * @param {...Children} children
 * @returns {HTMLDialogElement}
 */
export function openDialog(options, ...children) {
  const title = h("h2", { class: "grow", id: uniqueId() }, saying(h("bdi"), options.title));
  const close = iconButton("close", t("close"), () => dialog.close());
  const classes = ["dialog", options.wide && "wide", options.class].filter(Boolean);
  const dialog = h(
    "dialog",
    { class: classes.join(" "), "aria-labelledby": title.id },
    h("div", { class: "dialog-head row" }, title, close),
    h("div", { class: "dialog-body" }, ...children),
  );
  return showModal(dialog, options);
}

/**
 * Asks before something that cannot be undone.
 * @param {Overlay & {title: Words, text: Words, action: string}} question
 * @returns {Promise<boolean>}
 */
export function confirmDialog({ text, action, ...options }) {
  const choices = h(
    "div",
    { class: "row end" },
    button(t("cancel"), () => dialog.close()),
    button(action, () => dialog.close("yes"), "danger"),
  );
  const dialog = openDialog(options, h("div", { class: "stack" }, saying(h("p"), text), choices));
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"));
  });
}

/** @type {HTMLElement | undefined} */
let shownToast;

/**
 * Shows a line of text for a few seconds, above any dialog.
 * @param {string} text
 */
export function toast(text) {
  shownToast?.remove();
  const note = (shownToast = h("div", { class: "toast", role: "alert" }, text));
  placeToast();
  setTimeout(() => {
    note.remove();
    if (shownToast === note) shownToast = undefined;
  }, 5000);
}

/** What lies outside a modal dialog is under its backdrop, and hidden from screen readers. */
function placeToast() {
  const parent = topOverlay() ?? document.body;
  if (shownToast && shownToast.parentNode !== parent) parent.append(shownToast);
}

/**
 * Shows a failure that has no place of its own on the screen.
 * @param {unknown} error
 */
export function report(error) {
  toast(errorText(error));
}

/**
 * Loads a style sheet for a module that is itself loaded on demand.
 * @param {URL} url
 * @returns {Promise<unknown>}
 */
export function loadStyles(url) {
  return new Promise((resolve) => {
    document.head.append(h("link", { rel: "stylesheet", href: url, onload: resolve, onerror: resolve }));
  });
}
