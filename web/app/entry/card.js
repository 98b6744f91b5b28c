// The postcard on which every screen before the app is drawn, and its fields.

import { errorText } from "../i18n/common.js";
import { languages, locale, switchLocale } from "../i18n/index.js";
import "../i18n/reasons.js";
import { root } from "../net/http.js";
import { button, field, fill, h, uniqueId } from "../ui/dom.js";
import "./reasons.js";
import { t } from "./strings.js";

/** @typedef {import("../ui/dom.js").Children} Children */

const MIN_PASSWORD = 8;

const doorstep = h("main", { class: "doorstep" });

/**
 * Replaces the card. `draw` runs again when the language changes, so a screen makes its inputs
 * outside it, and what was typed stays without being stored anywhere.
 * @param {() => [title: string, ...Children[]]} draw
 * @param {HTMLElement} [first] what gets the focus, in place of the title
 */
export function showCard(draw, first) {
  const [title, ...children] = draw();
  const choices = Object.entries(languages).map(([tag, name]) => {
    function onclick() {
      switchLocale(tag);
      showCard(draw);
      doorstep.querySelector("button[lang][aria-pressed=true]")?.closest("button")?.focus();
    }
    return h("button", { type: "button", lang: tag, "aria-pressed": String(tag === locale), onclick }, name);
  });
  const greeting = h(
    "div",
    { class: "postcard-greeting" },
    h("img", { src: "icons/icon.svg", alt: "", width: 64, height: 64 }),
    h("h1", null, "Hagaki"),
    h("p", null, t("motto")),
  );
  const heading = h("h2", { tabindex: -1 }, title);
  const address = h("div", { class: "postcard-address stack" }, heading, ...children);
  fill(doorstep, h("div", { class: "postcard" }, greeting, address), h("div", { class: "languages" }, choices));
  document.body.prepend(doorstep);
  (first ?? heading).focus();
}

/**
 * A card that leads only to the app, or to signing in.
 * @param {() => [title: string, text: string]} say
 */
export function showDeadEnd(say) {
  showCard(() => [say()[0], h("p", null, say()[1]), h("a", { class: "button", href: root }, t("openApp"))]);
}

/**
 * A button outside a form's own, with its failure below it.
 * @param {string} label
 * @param {() => Promise<unknown>} work
 */
export function otherWay(label, work) {
  const problem = h("p", { class: "error", role: "alert" });
  const control = button(label, async () => {
    if (control.ariaDisabled) return;
    control.ariaDisabled = "true";
    problem.textContent = "";
    await work().catch((error) => (problem.textContent = errorText(error)));
    control.ariaDisabled = null;
  });
  return h("div", { class: "stack" }, control, problem);
}

export function usernameInput() {
  const verbatim = { autocapitalize: "none", autocorrect: "off", spellcheck: "false" };
  return h("input", { name: "username", required: true, autocomplete: "username", ...verbatim });
}

/** @param {"current-password" | "new-password"} autocomplete */
export function passwordInput(autocomplete) {
  return h("input", { name: "password", required: true, type: "password", autocomplete, autocapitalize: "none" });
}

/**
 * A field that states the rule before anything is typed, and can show what was.
 * @param {string} label
 * @param {HTMLInputElement} input
 */
export function newPasswordField(label, input) {
  const whole = field(label, input);
  const rule = h("p", { class: "hint grow", id: uniqueId() }, t("passwordRule", { count: MIN_PASSWORD }));
  const wording = () => t(input.type === "password" ? "show" : "hide");
  function flip() {
    input.type = input.type === "password" ? "text" : "password";
    toggle.textContent = wording();
  }
  const toggle = button(wording(), flip, "small");
  input.setAttribute("aria-describedby", rule.id);
  input.before(h("div", { class: "row" }, rule, toggle));
  return whole;
}
