// Chooses the language, and turns an area's strings into its `t` function.

/** Each language under its own name. */
export const languages = { en: "English", ja: "日本語", ru: "Русский" };

/** @typedef {keyof typeof languages} Locale */
/** @typedef {string | Partial<Record<Intl.LDMLPluralRule, string>>} Phrase */

const STORED = "hagaki.locale";

const wanted = [
  globalThis.localStorage?.getItem(STORED),
  ...(globalThis.navigator?.languages ?? []).map((tag) => tag.split("-")[0]),
];

export let locale = /** @type {Locale} */ (wanted.find((tag) => tag && tag in languages) ?? "en");
let plurals = new Intl.PluralRules(locale);

/**
 * Remembers a language for this browser, and uses it for what is drawn from now on. Only the
 * screens before the app can do without a reload.
 * @param {string} choice
 */
export function switchLocale(choice) {
  localStorage.setItem(STORED, choice);
  document.documentElement.lang = locale = /** @type {Locale} */ (choice);
  plurals = new Intl.PluralRules(locale);
}

/**
 * Remembers a language for this browser, and reloads the page in it.
 * @param {string} choice
 */
export function setLocale(choice) {
  switchLocale(choice);
  location.reload();
}

/**
 * Fences a user's text, so that its direction cannot reorder the sentence around it.
 * @param {string} text
 */
export function isolate(text) {
  return `\u2068${text.replace(/[\u2066-\u2069]/g, "")}\u2069`;
}

/**
 * `{name}` in a phrase takes that value, and `count` chooses among plural forms.
 * @param {Phrase} phrase
 * @param {Record<string, string | number>} values
 */
export function say(phrase, values) {
  const text =
    typeof phrase === "string" ? phrase : (phrase[plurals.select(Number(values.count))] ?? phrase.other ?? "");
  return text.replace(/\{(\w+)\}/g, (_, name) => values[name].toLocaleString(locale));
}

/**
 * The types make a key that Japanese or Russian lacks an error.
 * @template {string} K
 * @typedef {{en: Record<K, Phrase>, ja: Record<NoInfer<K>, Phrase>, ru: Record<NoInfer<K>, Phrase>}} Strings
 */

/**
 * @template {string} K
 * @param {Strings<K>} strings
 * @returns {(key: K, values?: Record<string, string | number>) => string}
 */
export function translator(strings) {
  return (key, values = {}) => say(strings[locale][key], values);
}

/**
 * A size in the largest unit that it fills, each 1,024 of the one before.
 * @param {number} count
 */
export function bytes(count) {
  const units = ["byte", "kilobyte", "megabyte", "gigabyte", "terabyte"];
  const step = Math.min(Math.floor(Math.log2(Math.max(count, 1)) / 10), units.length - 1);
  const unitDisplay = step === 0 ? "long" : "short";
  const style = /** @type {const} */ ({ style: "unit", unit: units[step], unitDisplay, maximumFractionDigits: 1 });
  return (count / 1024 ** step).toLocaleString(locale, style);
}
