// Times in the reader's language and zone.

import { locale } from "../i18n/index.js";
import { observable } from "../state/observe.js";

// The browser's own variant of the language decides between 14:05 and 2:05 PM.
const region = navigator.languages.find((tag) => tag.startsWith(`${locale}-`)) ?? locale;

/** @param {Intl.DateTimeFormatOptions} options */
function format(options) {
  const formatter = new Intl.DateTimeFormat(region, options);
  return (/** @type {string} */ time) => formatter.format(new Date(time));
}

export const clock = format({ timeStyle: "short" });
export const fullTime = format({ dateStyle: "long", timeStyle: "short" });
const longDay = format({ weekday: "short", day: "numeric", month: "long", year: "numeric" });
const weekday = format({ weekday: "short" });
const shortDay = format({ dateStyle: "short" });

const midnight = (date = new Date()) => date.setHours(0, 0, 0, 0);
const today = observable({ began: midnight() });
// A timer set for midnight would be late on a device that sleeps.
setInterval(() => (today.began = midnight()), 5000);

/** @param {string} time */
export function daysAgo(time) {
  return Math.round((today.began - midnight(new Date(time))) / 86_400_000);
}

/** @param {string} time */
export function dayName(time) {
  const days = daysAgo(time);
  if (days !== 0 && days !== 1) return longDay(time);
  return new Intl.RelativeTimeFormat(region, { numeric: "auto" }).format(-days, "day");
}

/**
 * As brief as its age allows.
 * @param {string} time
 */
export function brief(time) {
  const days = daysAgo(time);
  if (days <= 0) return clock(time);
  return days < 7 ? weekday(time) : shortDay(time);
}

/**
 * A length of time, in the largest unit that divides it.
 * @param {number} seconds
 */
export function period(seconds) {
  const units = Object.entries({ day: 86_400, hour: 3600, minute: 60 });
  const [unit, length] = units.find(([, length]) => seconds % length === 0) ?? ["second", 1];
  return (seconds / length).toLocaleString(locale, { style: "unit", unit, unitDisplay: "long" });
}
