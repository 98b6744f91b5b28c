// Cuts a message's text into runs. Each run is still plain text.

/** @typedef {{text: string, at: number, href?: string, mention?: string, code?: boolean}} Run `at` is where it starts */
/** @typedef {[start: number, end: number]} Range in UTF-16 code units, as the server gives a search's matches */

// An address ends at a space, at Japanese punctuation, or at a character that could hide what it says.
const ADDRESS = /(?:https?:\/\/|(?<![\w./@-])www\.)[^\s<>"\p{C}\u3000-\u303f\uff00-\uff65«»“”]+/u;
const MENTION = /(?<![\w@])[@＠](\w(?:[\w.-]*\w)?)/u;
const CODE = /```\n?([^]+?)\n?```\n?/u;
const SPECIAL = new RegExp(`${CODE.source}|${ADDRESS.source}|${MENTION.source}`, "giu");

/**
 * Finds text between triple backticks, web links, and mentions of people who exist.
 * @param {string} text
 * @param {(actorId: string) => unknown} exists
 * @returns {Run[]}
 */
export function runs(text, exists) {
  /** @type {Run[]} */
  const all = [];
  let done = 0;
  for (const { 0: whole, 1: code, 2: name, index } of text.matchAll(SPECIAL)) {
    const mention = name?.toLowerCase();
    const special = mention ? exists(mention) && { text: whole, mention } : !code && link(whole);
    const run = /** @type {Omit<Run, "at"> | undefined} */ (code ? { text: code, code: true } : special);
    if (!run) continue;
    all.push({ text: text.slice(done, index), at: done }, { ...run, at: index + (code ? whole.indexOf(code, 3) : 0) });
    done = index + (code ? whole : run.text).length;
  }
  return [...all, { text: text.slice(done), at: done }].filter((run) => run.text);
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
  try {
    const { href, username, password } = new URL(address);
    // "https://bank.example@evil.example" does not go where it seems to.
    return username || password ? undefined : { text, href };
  } catch {
    return undefined;
  }
}

const PICTOGRAPH =
  /\p{Extended_Pictographic}(?:\u200d\p{Extended_Pictographic}|\p{EMod}|[\ufe0f\u{e0020}-\u{e007f}])*/u;
const EMOJI = `(?:${PICTOGRAPH.source}|\\p{RI}{2}|[#*0-9]\\ufe0f?\\u20e3)`;
const ONE_EMOJI = new RegExp(`^${EMOJI}$`, "u");
const FEW_EMOJI = new RegExp(`^${EMOJI}{1,3}$`, "u");

/** @param {string} text */
export function isEmoji(text) {
  return ONE_EMOJI.test(text);
}

/** @param {string} text */
export function isOnlyEmoji(text) {
  return text.length < 40 && FEW_EMOJI.test(text);
}

/**
 * Cuts a part of a message where a search matched.
 * @param {{text: string, at: number}} part
 * @param {Range[]} matches in the whole message, in order
 */
export function highlight({ text, at }, matches) {
  const cuts = [0, ...matches.flat().map((cut) => Math.max(0, cut - at)), text.length];
  const pieces = cuts.slice(1).map((end, index) => ({ text: text.slice(cuts[index], end), found: index % 2 === 1 }));
  return pieces.filter((piece) => piece.text);
}

/**
 * A search result's text from just before its first match.
 * @param {string} text
 * @param {Range[]} matches
 */
export function excerpt(text, matches) {
  const lead = [...new Intl.Segmenter().segment(text.slice(0, matches[0]?.[0] ?? 0))];
  const at = lead.length > 24 ? lead[lead.length - 20].index : 0;
  return [...(at > 0 ? [{ text: "…", found: false }] : []), ...highlight({ text: text.slice(at), at }, matches)];
}
