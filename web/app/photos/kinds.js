/** @typedef {"image" | "video" | "audio" | "file"} Kind */

/**
 * @param {{mediaType: string}} attachment
 * @returns {Kind}
 */
export function kindOf({ mediaType }) {
  const [kind] = mediaType.split("/");
  return kind === "image" || kind === "video" || kind === "audio" ? kind : "file";
}

/**
 * Whether it belongs in an album and in the gallery.
 * @param {Kind} kind
 */
export const isVisual = (kind) => kind === "image" || kind === "video";

/**
 * A clip's length, as 0:07 or 1:02:03.
 * @param {number} ms
 */
export function duration(ms) {
  return new Date(Math.round(ms / 1000) * 1000)
    .toISOString()
    .slice(11, 19)
    .replace(/^0(0:0?)?/, "");
}
