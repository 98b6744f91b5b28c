/** A new clientMessageId. crypto.randomUUID would not do: a plain-HTTP page lacks it. */
export function newKey() {
  return crypto.getRandomValues(new Uint32Array(4)).reduce((key, word) => key + word.toString(36).padStart(7, "0"), "");
}
