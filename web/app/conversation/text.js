// Cuts a message's text into runs. Each run is still plain text.

/** @typedef {{text: string, href?: string, mention?: string}} Run */

// An address ends at a space, at Japanese punctuation, or at a character that could hide what it says.
const ADDRESS = /(?:https?:\/\/|(?<![\w./@-])www\.)[^\s<>"\p{C}\u3000-\u303f\uff00-\uff65«»“”]+/u;
const MENTION = /(?<![\w@])[@＠](\w(?:[\w.-]*\w)?)/u;
const SPECIAL = new RegExp(`${ADDRESS.source}|${MENTION.source}`, "giu");

/**
 * Finds web links, and mentions of people who exist.
 * @param {string} text
 * @param {(actorId: string) => unknown} exists
 * @returns {Run[]}
 */
export function runs(text, exists) {
  /** @type {Run[]} */
  const all = [];
  let done = 0;
  for (const { 0: whole, 1: name, index } of text.matchAll(SPECIAL)) {
    const mention = name?.toLowerCase();
    const run = mention ? exists(mention) && { text: whole, mention } : link(whole);
    if (!run) continue;
    all.push({ text: text.slice(done, index) }, /** @type {Run} */ (run));
    done = index + /** @type {Run} */ (run).text.length;
  }
  return [...all, { text: text.slice(done) }].filter((run) => run.text);
}

/** @param {string} candidate */
function link(candidate) {
  // A closing bracket belongs to the address only if its opening one does.
  const count = (/** @type {RegExp} */ brackets) => candidate.match(brackets)?.length ?? 0;
  let unopened = count(/[)\]]/g) - count(/[([]/g);
  let end = candidate.length;
  while (".,:;!?'*…".includes(candidate[end - 1]) || (")]".includes(candidate[end - 1]) && unopened-- > 0)) end--;
  const text = candidate.slice(0, end);
  const address = /^www\./i.test(text) ? `https://${text}` : text;
  if (!URL.canParse(address)) return undefined;
  const { href, username, password } = new URL(address);
  // "https://bank.example@evil.example" does not go where it seems to.
  return username || password ? undefined : { text, href };
}

/** @param {string} text */
export function isOnlyEmoji(text) {
  return (
    text.length < 40 &&
    /^(?:\p{Extended_Pictographic}(?:\u200d\p{Extended_Pictographic}|\p{EMod}|\ufe0f)*){1,3}$/u.test(text)
  );
}

/**
 * A search result's text from just before the first match, cut where the query's words are.
 * @param {string} text
 * @param {string} query
 */
export function highlight(text, query) {
  const words = query.split(/\s+/).map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  const [lead, ...rest] = text.split(new RegExp(`(${words.join("|")})`, "iu"));
  const letters = [...new Intl.Segmenter().segment(lead)].map((letter) => letter.segment);
  const shortened = rest.length > 0 && letters.length > 24 ? `…${letters.slice(-20).join("")}` : lead;
  return [shortened, ...rest].map((part, index) => ({ text: part, found: index % 2 === 1 }));
}
