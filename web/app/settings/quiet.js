// Weekly quiet hours, for all of a person's devices.

import { t as common } from "../i18n/common.js";
import { locale, translator } from "../i18n/index.js";
import { api } from "../net/http.js";
import { button, field, form, h, iconButton, toast } from "../ui/dom.js";
import { fetched, hint, select } from "./controls.js";

/** @typedef {{days: string[], from: string, to: string}} Span */

const t = translator({
  en: {
    about: "None of your devices rings in these hours. A span that ends before it begins runs into the next day.",
    span: "Quiet span",
    from: "From",
    to: "Until",
    add: "Add a span",
    remove: "Remove this span",
    zone: "Time zone",
    noDays: "Choose at least one day for each span.",
    saved: "Quiet hours saved.",
  },
  ja: {
    about: "この時間帯は、どの端末にも通知しません。終了が開始より早い場合は翌日まで続きます。",
    span: "通知しない時間帯",
    from: "開始",
    to: "終了",
    add: "時間帯を追加",
    remove: "この時間帯を削除",
    zone: "タイムゾーン",
    noDays: "時間帯ごとに曜日を 1 つ以上選んでください。",
    saved: "おやすみ時間を保存しました。",
  },
  ru: {
    about:
      "В эти часы ни одно ваше устройство не получает уведомлений. Если конец раньше начала, интервал переходит на следующий день.",
    span: "Тихий интервал",
    from: "С",
    to: "До",
    add: "Добавить интервал",
    remove: "Удалить этот интервал",
    zone: "Часовой пояс",
    noDays: "Выберите хотя бы один день для каждого интервала.",
    saved: "Тихие часы сохранены.",
  },
});

const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const weekday = new Intl.DateTimeFormat(locale, { weekday: "short" });

/** @param {number} index 1 January 2024 was a Monday */
const dayName = (index) => weekday.format(new Date(2024, 0, 1 + index));

export function quietPage() {
  return fetched(async () => {
    /** @type {{timeZone: string, spans: Span[]}} */
    const held = await api.get("/me/quiet-hours");
    const chosen = held.timeZone || weekday.resolvedOptions().timeZone;
    const zones = [...new Set([chosen, "UTC", ...Intl.supportedValuesOf("timeZone")])].sort();
    const zone = select(
      zones.map((name) => [name, name.replaceAll("_", " ")]),
      chosen,
    );

    /** @type {Set<() => Span>} */
    const readers = new Set();
    const more = button(t("add"), () => {
      add({ days: DAYS, from: "22:00", to: "07:00" }).querySelector("input")?.focus();
    });
    const end = h("div", null, more);
    const list = h("div", { class: "stack" }, end);

    /** @param {Span} span */
    function add(span) {
      const { element, read } = spanEditor(span, () => {
        readers.delete(read);
        element.remove();
        more.focus();
      });
      readers.add(read);
      end.before(element);
      return element;
    }
    async function save() {
      const spans = [...readers].map((read) => read());
      if (spans.some((span) => span.days.length === 0)) throw new Error(t("noDays"));
      await api.put("/me/quiet-hours", { timeZone: zone.value, spans });
      toast(t("saved"));
    }

    held.spans.forEach(add);
    return [hint(t("about")), form(common("save"), save, list, field(t("zone"), zone))];
  });
}

/**
 * @param {Span} span
 * @param {() => void} remove
 */
function spanEditor(span, remove) {
  const boxes = DAYS.map((day) => h("input", { type: "checkbox", checked: span.days.includes(day) }));
  const from = h("input", { type: "time", required: true, value: span.from });
  const to = h("input", { type: "time", required: true, value: span.to });
  const days = boxes.map((box, i) => h("label", null, box, dayName(i)));
  const times = [field(t("from"), from), field(t("to"), to)];
  const element = h(
    "fieldset",
    { class: "quiet-span", "aria-label": t("span") },
    h("div", { class: "quiet-days" }, days),
    h("div", { class: "row" }, times, iconButton("trash", t("remove"), remove)),
  );
  const read = () => ({
    days: DAYS.filter((_, i) => boxes[i].checked),
    from: from.value,
    to: to.value,
  });
  return { element, read };
}
