// Photos and videos as a grid of tiles. Every size comes from the dimensions, so loading moves nothing.

import { mediaURL } from "../net/http.js";
import { observable } from "../state/observe.js";
import { h, icon } from "../ui/dom.js";
import { follow } from "../ui/live.js";
import { duration, kindOf } from "./kinds.js";
import { t } from "./strings.js";

/** @typedef {{width: number, height: number}} Size */

const WIDEST = 400;
const NARROWEST = 200;
const TALLEST = 380;

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** @param {Size} size */
const shape = ({ width, height }) => (width ? clamp(width / height, 0.6, 3) : 4 / 3);

/**
 * The width that an album asks for, in pixels.
 * @param {Size[]} sizes
 */
export function albumWidth(sizes) {
  if (sizes.length > 1) return WIDEST;
  return Math.round(clamp(Math.min(sizes[0].width, TALLEST * shape(sizes[0])), NARROWEST, WIDEST));
}

/**
 * Sets tiles in rows of three, after as many pairs as leave no hole.
 * @param {Size[]} sizes
 * @param {HTMLElement[]} tiles
 */
export function album(sizes, tiles) {
  const paired = [0, 4, 2][tiles.length % 3];
  tiles.forEach((tile, index) => {
    const lead = tiles.length === 1 || (tiles.length === 3 && index === 0);
    const span = tiles.length === 3 || index < paired ? 3 : 2;
    tile.style.gridColumn = `span ${lead ? 6 : span}`;
    if (lead) tile.style.aspectRatio = String(tiles.length === 1 ? shape(sizes[0]) : 16 / 9);
  });
  return h("div", { class: "album" }, tiles);
}

/**
 * What marks a tile as a video.
 * @param {{durationMs?: number}} video
 */
export function videoMarks({ durationMs }) {
  return [
    h("span", { class: "tile-play" }, icon("play")),
    durationMs ? h("span", { class: "tile-kind" }, duration(durationMs)) : null,
  ];
}

/**
 * A photo or a video on the server, as a button. A photo that did not load says so, and tries again
 * when it is pressed or the connection returns. A video may have no poster, and plays all the same.
 * @param {import("../net/socket.js").Connection} connection
 * @param {import("../net/types.js").Attachment} attachment
 * @param {() => string} label
 * @param {() => void} open
 */
export function thumbnail(connection, attachment, label, open) {
  const { ref, width, height, mediaType } = attachment;
  const video = kindOf(attachment) === "video";
  const src = mediaURL(ref, "thumb");
  const state = observable({ failed: false });
  const onload = () => image.classList.add("loaded");
  const onerror = () => (state.failed = true);
  const image = h("img", { loading: "lazy", decoding: "async", alt: "", width, height, src, onload, onerror });
  const retry = () => {
    state.failed = false;
    image.src = src;
  };
  const words = h("span", { class: "tile-name" }, icon("retry"), t("notLoaded"));
  const onclick = () => (state.failed && !video ? retry() : open());
  const tile = h(
    "button",
    { type: "button", class: height > 2 * width ? "tile long" : "tile", onclick },
    image,
    video ? videoMarks(attachment) : [words, mediaType === "image/gif" && h("span", { class: "tile-kind" }, "GIF")],
  );
  let wasOnline = true;
  return follow(tile, () => {
    const online = connection.state === "online";
    if (online && !wasOnline && state.failed) retry();
    wasOnline = online;
    image.hidden = state.failed;
    words.hidden = !state.failed;
    const shown = [!video && state.failed && t("notLoaded"), tile.querySelector(".tile-kind")?.textContent];
    tile.ariaLabel = [label(), ...shown].filter(Boolean).join(", ");
  });
}
