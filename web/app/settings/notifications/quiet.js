// Weekly quiet hours, for all of a person's devices. An edit is a draft until it is saved or discarded.

import { t as common } from "../../i18n/common.js";
import { locale } from "../../i18n/index.js";
import { api } from "../../net/http.js";
import { scope } from "../../state/account.js";
import { observable } from "../../state/observe.js";
import { button, field, fill, form, h, iconButton, toast } from "../../ui/dom.js";
import { follow } from "../../ui/live.js";
import { fetched, hint, select } from "../controls.js";
import { warning } from "./delivery.js";
import { t } from "./quiet.strings.js";
import "./reasons.js";

/** @typedef {{days: string[], from: string, to: string}} Span */
/** @typedef {{timeZone: string, spans: Span[]}} Hours */

const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const weekday = new Intl.DateTimeFormat(locale, { weekday: "short" });

/** @param {number} index 1 January 2024 was a Monday */
const dayName = (index) => weekday.format(new Date(2024, 0, 1 + index));

/** @param {import("../index.js").Context} ctx */
export function quietPage(ctx) {
  const draftKey = `${scope}:quiet-hours:${ctx.me.actorId}`;
  return fetched(async (redraw) => {
    /** @type {Hours} */
    const held = await api.get("/me/quiet-hours");
    const state = observable({ draft: sessionStorage.getItem(draftKey) });
    const { element, read } = hoursEditor(state.draft ? JSON.parse(state.draft) : held, () => {
      sessionStorage.setItem(draftKey, (state.draft = JSON.stringify(read())));
    });
    function dropDraft() {
      sessionStorage.removeItem(draftKey);
      state.draft = null;
    }
    async function save() {
      const { draft } = state;
      await api.put("/me/quiet-hours", read());
      if (state.draft === draft) dropDraft();
      toast(t("saved"));
    }
    const discard = button(t("discard"), () => (dropDraft(), redraw()), "small");
    const unsaved = h("div", { class: "row spread" }, hint(t("unsaved")), discard);
    follow(unsaved, () => (unsaved.hidden = !state.draft));
    return [hint(t("about")), form(common("save"), save, element, unsaved)];
  });
}

/**
 * @param {Hours} hours
 * @param {() => void} changed
 */
function hoursEditor({ timeZone, spans }, changed) {
  const chosen = timeZone || weekday.resolvedOptions().timeZone;
  const zones = [...new Set([chosen, "UTC", ...Intl.supportedValuesOf("timeZone")])].sort();
  const zone = select(
    zones.map((name) => [name, name.replaceAll("_", " ")]),
    chosen,
  );
  /** @type {Set<() => Span>} */
  const readers = new Set();
  const more = button(t("add"), () => {
    add({ days: DAYS, from: "22:00", to: "07:00" }).querySelector("input")?.focus();
    changed();
  });
  const end = h("div", null, more);
  const element = h("div", { class: "stack", oninput: changed }, end, field(t("zone"), zone));

  /** @param {Span} span */
  function add(span) {
    const editor = spanEditor(span, () => {
      readers.delete(editor.read);
      editor.element.remove();
      more.focus();
      changed();
    });
    readers.add(editor.read);
    end.before(editor.element);
    return editor.element;
  }

  spans.forEach(add);
  return { element, read: () => ({ timeZone: zone.value, spans: [...readers].map((read) => read()) }) };
}

/**
 * @param {Span} span
 * @param {() => void} remove
 */
function spanEditor(span, remove) {
  const boxes = DAYS.map((day) => h("input", { type: "checkbox", checked: span.days.includes(day) }));
  const from = h("input", { type: "time", required: true, value: span.from });
  // The server also takes 24:00, which the control does not.
  const to = h("input", { type: "time", required: true, value: span.to.replace("24:00", "00:00") });
  const meaning = h("div", { role: "status" });
  const explain = () => fill(meaning, lengthNote(from.valueAsNumber, to.valueAsNumber));
  const days = boxes.map((box, i) => h("label", null, box, dayName(i)));
  const element = h(
    "fieldset",
    { class: "quiet-span", "aria-label": t("span") },
    h("div", { class: "quiet-days" }, days),
    h("div", { class: "quiet-times", oninput: explain }, field(t("from"), from), field(t("to"), to)),
    h("div", { class: "quiet-length" }, meaning, iconButton("trash", t("remove"), remove)),
  );
  explain();
  const read = () => ({ days: DAYS.filter((_, i) => boxes[i].checked), from: from.value, to: to.value });
  return { element, read };
}

/**
 * @param {number} from milliseconds since midnight, or NaN while it is being typed
 * @param {number} to
 */
function lengthNote(from, to) {
  if (Number.isNaN(to - from)) return null;
  if (from === to) return warning(t("wholeDay"));
  const minutes = ((to - from) / 60_000 + 1440) % 1440;
  const length = Object.entries({ hour: Math.floor(minutes / 60), minute: minutes % 60 })
    .filter(([, count]) => count > 0)
    .map(([unit, count]) => count.toLocaleString(locale, { style: "unit", unit, unitDisplay: "long" }))
    .join(" ");
  return hint(t(0 < to && to < from ? "nextDay" : "sameDay", { length }));
}
