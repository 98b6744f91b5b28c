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

export const locale = /** @type {Locale} */ (wanted.find((tag) => tag && tag in languages) ?? "en");

/**
 * Remembers a language for this browser, and reloads the page in it.
 * @param {string} choice
 */
export function setLocale(choice) {
  localStorage.setItem(STORED, choice);
  location.reload();
}

/**
 * Fences a user's text, so that its direction cannot reorder the sentence around it.
 * @param {string} text
 */
export function isolate(text) {
  return `\u2068${text.replace(/[\u2066-\u2069]/g, "")}\u2069`;
}

const plurals = new Intl.PluralRules(locale);

/**
 * `{name}` in a phrase takes that value, and `count` chooses among plural forms. The types make a
 * key that Japanese or Russian lacks an error.
 * @template {string} K
 * @param {{en: Record<K, Phrase>, ja: Record<NoInfer<K>, Phrase>, ru: Record<NoInfer<K>, Phrase>}} strings
 * @returns {(key: K, values?: Record<string, string | number>) => string}
 */
export function translator(strings) {
  return (key, values = {}) => {
    /** @type {Phrase} */
    const phrase = strings[locale][key];
    const text =
      typeof phrase === "string" ? phrase : (phrase[plurals.select(Number(values.count))] ?? phrase.other ?? "");
    return text.replace(/\{(\w+)\}/g, (_, name) => values[name].toLocaleString(locale));
  };
}
