// What an export holds, and what came of importing it.

import { errorText } from "../i18n/common.js";
import { bytes, locale } from "../i18n/index.js";
import { ApiError } from "../net/http.js";
import { h } from "../ui/dom.js";
import { t } from "./strings.js";

const SOURCES = { whatsapp: "WhatsApp", telegram: "Telegram", hagaki: "Hagaki" };
const FIRST_PEOPLE = 8;

/**
 * @param {string} label
 * @param {import("../ui/dom.js").Children} value
 */
const fact = (label, value) => [h("dt", null, label), h("dd", null, value)];

/**
 * @param {string} title
 * @param {import("../ui/dom.js").Children[]} lines
 */
function folded(title, lines) {
  const items = lines.map((line) => h("li", null, line));
  return h("details", { class: "import-list" }, h("summary", null, title), h("ul", null, items));
}

/** @param {{name: string, messages: number}} person */
const author = ({ name, messages }) => [h("bdi", null, name), ` (${messages.toLocaleString(locale)})`];

/**
 * @param {import("./transfer.js").Summary} summary
 * @param {string} timeZone
 * @param {number} room the bytes that the person may still upload
 */
export function findings(summary, timeZone, room) {
  const { people, authors, attachments, missing, missingNames, notices, assumed, undated } = summary;
  const dates = new Intl.DateTimeFormat(locale, { dateStyle: "long", timeZone });
  const named = people.slice(0, FIRST_PEOPLE).flatMap((person, i) => [i > 0 && ", ", ...author(person)]);
  const others = authors > FIRST_PEOPLE && ` ${t("morePeople", { count: authors - FIRST_PEOPLE })}`;
  const names = missingNames.map((name) => h("bdi", null, name));
  return [
    h(
      "dl",
      { class: "import-facts" },
      fact(t("source"), SOURCES[summary.source]),
      fact(t("messages"), summary.messages.toLocaleString(locale)),
      fact(t("dates"), dates.formatRange(new Date(summary.first), new Date(summary.last))),
      fact(t("people"), [...named, others]),
      fact(t("attachments"), attachments.toLocaleString(locale) + (attachments ? ` (${bytes(summary.bytes)})` : "")),
    ),
    missing > 0 && h("p", null, t("missing", { count: missing })),
    names.length > 0 && folded(t("missingNames"), names),
    summary.bytes > room && h("p", { class: "error" }, t("noRoom", { size: bytes(room) })),
    assumed > 0 && h("p", { class: "hint" }, t("assumed", { count: assumed })),
    undated.length > 0 && h("p", { class: "hint" }, t("undated", { lines: undated.slice(0, 10).join(", ") })),
    notices > 0 && h("p", { class: "hint" }, t("notices", { count: notices })),
  ];
}

/**
 * @param {import("./transfer.js").Report} report
 * @param {string} timeZone
 */
export function outcome({ messages, attachments, skipped, added, problems }, timeZone) {
  const when = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "short", timeZone });
  const lines = problems.map(({ name, time, why }) => [
    h("bdi", null, name),
    h("p", { class: "hint" }, `${when.format(new Date(time))} · ${errorText(ApiError.from(why))}`),
  ]);
  return [
    h("p", null, t(added ? "imported" : "alreadyImported")),
    h(
      "dl",
      { class: "import-facts" },
      fact(t("messages"), messages.toLocaleString(locale)),
      fact(t("attachments"), attachments.toLocaleString(locale)),
      skipped > 0 && fact(t("leftOut"), skipped.toLocaleString(locale)),
    ),
    lines.length > 0 && folded(t("whatWasLeftOut"), lines),
  ];
}
