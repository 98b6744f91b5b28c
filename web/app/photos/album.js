// A message's photos as a grid. Every size comes from the dimensions, so loading moves nothing.

import { mediaURL } from "../net/http.js";
import { h, icon, report } from "../ui/dom.js";
import { t } from "./strings.js";
import { openViewer } from "./viewer.js";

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
 * @param {Size[]} photos
 */
export function albumWidth(photos) {
  if (photos.length > 1) return WIDEST;
  return Math.round(clamp(Math.min(photos[0].width, TALLEST * shape(photos[0])), NARROWEST, WIDEST));
}

/**
 * Sets tiles in rows of three, after as many pairs as leave no hole.
 * @param {Size[]} photos
 * @param {HTMLElement[]} tiles
 */
function grid(photos, tiles) {
  const paired = [0, 4, 2][tiles.length % 3];
  tiles.forEach((tile, index) => {
    const lead = tiles.length === 1 || (tiles.length === 3 && index === 0);
    const span = tiles.length === 3 || index < paired ? 3 : 2;
    tile.style.gridColumn = `span ${lead ? 6 : span}`;
    if (lead) tile.style.aspectRatio = String(tiles.length === 1 ? shape(photos[0]) : 16 / 9);
  });
  return h("div", { class: "album" }, tiles);
}

/**
 * A photo on the server, as a button.
 * @param {import("../net/types.js").Attachment} photo
 * @param {string} label
 * @param {() => void} onclick
 */
export function thumbnail({ ref, width, height, mediaType }, label, onclick) {
  const image = h("img", { loading: "lazy", decoding: "async", alt: "", width, height, src: mediaURL(ref, "thumb") });
  image.addEventListener("load", () => image.classList.add("loaded"));
  const props = { type: "button", class: height > 2 * width ? "tile long" : "tile", "aria-label": label, onclick };
  return h("button", props, image, mediaType === "image/gif" && h("span", { class: "tile-kind" }, "GIF"));
}

/**
 * @param {import("../state/store.js").Store} store
 * @param {() => import("../net/types.js").RoomEvent} current the message, whose caption may yet be edited
 */
export function sentAlbum(store, current) {
  const { attachments = [] } = current();
  const tiles = attachments.map((photo, index) =>
    thumbnail(photo, t("photo", { number: index + 1, count: attachments.length }), () =>
      openViewer(
        store,
        attachments.map((photo) => ({ photo, message: current() })),
        index,
      ),
    ),
  );
  return grid(attachments, tiles);
}

/**
 * @param {import("../state/outbox.js").Entry} entry
 * @param {Promise<import("../state/outbox.js").Photo[]>} stored
 */
export function pendingAlbum({ photos, uploads }, stored) {
  const tiles = photos.map(() => h("div", { class: "tile" }));
  stored.then((all) => {
    all.forEach((photo, index) => {
      const converted = !photo.width && uploads[index];
      tiles[index]?.append(
        converted ? h("img", { alt: photo.name, src: mediaURL(converted.ref, "thumb") }) : preview(photo),
      );
    });
  }, report);
  return grid(
    photos.map((photo, index) => uploads[index] ?? photo),
    tiles,
  );
}

/**
 * A photo that has not been uploaded. Most browsers cannot draw a HEIC, which then goes by its name.
 * @param {import("../state/outbox.js").Photo} photo
 */
export function preview({ blob, name, width }) {
  if (!width)
    return h("span", { class: "tile-name", title: t("noPreview") }, icon("image"), h("bdi", { class: "clip" }, name));
  const src = URL.createObjectURL(blob);
  const release = () => URL.revokeObjectURL(src);
  return h("img", { src, alt: name, decoding: "async", onload: release, onerror: release });
}

/**
 * Tells the sender what the server took out of their photos.
 * @param {string[]} removed
 */
export function removedNote(removed) {
  if (removed.length === 0) return null;
  return [icon("shield"), t(removed.includes("location") ? "locationRemoved" : "metadataRemoved")];
}
