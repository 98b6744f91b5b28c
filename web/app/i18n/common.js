// Words that every screen uses, and what each failure means to a person.

import { ApiError } from "../net/http.js";
import { bytes, locale, say } from "./index.js";
import { codes } from "./strings.js";

export { t } from "./strings.js";

/** @typedef {import("./index.js").Phrase} Phrase */

/** @type {Map<string | undefined, Phrase>} */
const reasons = new Map();
const meanings = new Map(Object.entries(codes[locale]));

/**
 * Teaches `errorText` an area's reasons, from its reasons.js. `{limit}` is the error's limit, which
 * also chooses among plural forms, and `{size}` is that limit as bytes.
 * @template {string} K
 * @param {import("./index.js").Strings<K>} strings
 */
export function explain(strings) {
  for (const [reason, phrase] of Object.entries(strings[locale])) reasons.set(reason, /** @type {Phrase} */ (phrase));
}

/**
 * A failure in the reader's language. Without a known reason only the server's own words name the
 * field or the limit, so they are kept: alone in English, and after the translation otherwise.
 * @param {unknown} error
 */
export function errorText(error) {
  if (!(error instanceof ApiError)) return error instanceof Error ? error.message : String(error);
  const { code, message, reason, limit = 0 } = error;
  const phrase = reasons.get(reason);
  if (phrase) return say(phrase, { limit, count: limit, size: bytes(limit) });
  const meaning = meanings.get(code);
  if (!meaning || !message) return meaning ?? message;
  return locale === "en" ? message[0].toUpperCase() + message.slice(1) : `${meaning} (${message})`;
}
