// What became of a push, in words.

import { isolate } from "../../i18n/index.js";
import { en, t } from "./outcome.strings.js";

/** @typedef {keyof typeof en} Word */
/** @typedef {{status: Word, skip?: Word, failure?: Word, code?: number, said?: string}} Outcome */

/** @param {Outcome} outcome */
export function outcomeText({ status, skip, failure, code, said }) {
  // A page that was open during an upgrade may be told a cause that it has no words for.
  const sentences = [status, skip, failure].map((word) => (word && word in en ? t(word) : word));
  const answer = [code && t("code", { code }), said && t("said", { said: isolate(said) })];
  return [...sentences, ...answer].filter(Boolean).join(" ");
}
