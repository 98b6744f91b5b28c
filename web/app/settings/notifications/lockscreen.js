// A drawn lock screen. It shows the payloads it is given and adds nothing to them.

import { locale } from "../../i18n/index.js";
import { fill, h, icon } from "../../ui/dom.js";
import { t } from "./strings.js";

/** @typedef {import("../../push/payload.js").Note} Note */

const hours = new Intl.DateTimeFormat(locale, { timeStyle: "short", hourCycle: "h23" });
const day = new Intl.DateTimeFormat(locale, { weekday: "long", month: "long", day: "numeric" });

/** @param {Note} note */
function card({ title, body, image }) {
  return h(
    "li",
    null,
    h("img", { src: "icons/icon.svg", alt: "" }),
    h(
      "div",
      { class: "grow" },
      h("strong", { class: "clip", dir: "auto" }, title),
      body && h("p", { dir: "auto" }, body),
    ),
    image && h("img", { class: "lock-picture", src: image, alt: "" }),
  );
}

export function lockScreen() {
  const clock = h("div", { class: "lock-clock", "aria-hidden": "true" });
  const notes = h("ul", { class: "lock-notes", "aria-live": "polite" });
  const element = h("figure", { class: "lock-screen", "aria-label": t("lockScreen") }, clock, notes);

  function tick() {
    const now = new Date();
    fill(clock, icon("lock"), h("span", null, day.format(now)), h("b", null, hours.format(now)));
  }

  /** @param {Note[]} shown newest first */
  function show(shown) {
    fill(notes, shown.length > 0 ? shown.map(card) : h("li", { class: "lock-empty" }, t("noNotes")));
  }

  tick();
  return { element, show, tick };
}
