// Words that every screen uses, and what each failure means to a person.

import { ApiError } from "../net/http.js";
import { bytes, locale, say } from "./index.js";
import { codes } from "./strings.js";

export { t } from "./strings.js";

/** @typedef {import("./index.js").Phrase} Phrase */

/** @type {Map<string, Phrase>} by language and reason */
const reasons = new Map();

/**
 * Teaches `errorText` an area's reasons, from its reasons.js. `{limit}` is the error's limit, which
 * also chooses among plural forms, and `{size}` is that limit as bytes.
 * @template {string} K
 * @param {import("./index.js").Strings<K>} strings
 */
export function explain(strings) {
  for (const [language, phrases] of Object.entries(strings)) {
    for (const [reason, phrase] of Object.entries(phrases)) reasons.set(`${language} ${reason}`, phrase);
  }
}

/**
 * A failure in the reader's language. Without a known reason only the server's own words name the
 * field or the limit, so they are kept: alone in English, and after the translation otherwise.
 * @param {unknown} error
 */
export function errorText(error) {
  if (!(error instanceof ApiError)) return error instanceof Error ? error.message : String(error);
  const { code, message, reason, limit = 0 } = error;
  const phrase = reasons.get(`${locale} ${reason}`);
  if (phrase) return say(phrase, { limit, count: limit, size: bytes(limit) });
  const meaning = new Map(Object.entries(codes[locale])).get(code);
  if (!meaning || !message) return meaning ?? message;
  return locale === "en" ? message[0].toUpperCase() + message.slice(1) : `${meaning} (${message})`;
}
