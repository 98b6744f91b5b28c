// A message's attachments, sent or waiting: an album of its photos and videos, then a card for each
// sound and file.

import { bytes } from "../i18n/index.js";
import { mediaURL } from "../net/http.js";
import { pick, untracked } from "../state/observe.js";
import { fill, h, icon } from "../ui/dom.js";
import { lazy, mount } from "../ui/lazy.js";
import { live } from "../ui/live.js";
import { album, albumWidth, thumbnail, videoMarks } from "./album.js";
import { infos, needingInfo } from "./info.js";
import { isVisual, kindOf } from "./kinds.js";
import { t } from "./strings.js";

/** @typedef {import("../net/types.js").Attachment} Attachment */
/** @typedef {import("../net/types.js").RoomEvent} RoomEvent */
/** @typedef {import("../state/files.js").Picked} Picked */
/** @typedef {import("../state/session.js").Session} Session */
/** @typedef {{message: RoomEvent, entry?: import("../state/outbox.js").Entry}} Row */

const CARD_WIDTH = 300;

/**
 * Keeps a player's place while its module loads.
 * @param {"tile" | "sound"} look
 * @param {(module: typeof import("./player.js")) => HTMLElement} view
 */
function player(look, view) {
  return h(
    "div",
    { class: look },
    mount(() => import("./player.js"), view),
  );
}

/**
 * The kind and size of each, by the server's measure where it has given one.
 * @param {Row} row
 */
function shapes({ message, entry }) {
  const measured = (/** @type {Attachment} */ one) => ({ ...one, kind: kindOf(one) });
  if (!entry) return (message.attachments ?? []).map(measured);
  return entry.files.map((file, index) => (entry.uploads[index] ? measured(entry.uploads[index]) : file));
}

/**
 * The width that a bubble needs for its attachments, or 0.
 * @param {Row} row
 */
export function attachmentsWidth(row) {
  const all = shapes(row);
  const visual = all.filter(({ kind }) => isVisual(kind));
  return Math.max(visual.length > 0 ? albumWidth(visual) : 0, visual.length < all.length ? CARD_WIDTH : 0);
}

/**
 * Whether the attachments end in a picture, over which the time may lie.
 * @param {Row} row
 */
export function isPictured(row) {
  const all = shapes(row);
  return all.length > 0 && all.every(({ kind }) => isVisual(kind));
}

/**
 * @param {Session} session
 * @param {() => Row} row
 */
export function attachmentsView(session, row) {
  return live(h("div", { class: "photos" }), () => {
    const sent = pick(() => row().message.attachments ?? []);
    if (sent.length > 0) return untracked(() => drawSent(session, sent, () => row().message));
    // What this browser cannot show appears once the server has converted it.
    const waiting = pick(() => {
      const { files = [], uploads = [] } = row().entry ?? {};
      return files.map((file, index) => {
        const upload = !file.width && uploads[index]?.kind === "image" && uploads[index];
        return upload
          ? { ...file, kind: upload.kind, width: upload.width, height: upload.height, copyOf: upload.ref }
          : file;
      });
    });
    const visual = waiting.filter(({ kind }) => isVisual(kind));
    const draw = (/** @type {Picked} */ file) => preview(session.files, file);
    return [
      visual.length > 0 && album(visual, visual.map(draw)),
      ...waiting.filter((one) => !visual.includes(one)).map(draw),
    ];
  });
}

/**
 * @param {Session} session
 * @param {Attachment[]} attachments
 * @param {() => RoomEvent} message
 */
function drawSent(session, attachments, message) {
  const { connection } = session;
  const visual = attachments.filter((one) => isVisual(kindOf(one)));
  const tiles = visual.map((attachment, index) => {
    const video = kindOf(attachment) === "video";
    if (video && visual.length === 1)
      return player("tile", (module) => module.videoPlayer(connection, attachment).element);
    const label = t(video ? "video" : "photo", { number: index + 1, count: visual.length });
    const open = () =>
      lazy(
        () => import("./viewer.js"),
        ({ viewAlbum }) => viewAlbum(session, message(), attachment.ref),
      );
    return thumbnail(connection, attachment, () => label, open);
  });
  const cards = attachments
    .filter((one) => !visual.includes(one))
    .map((one) =>
      needingInfo(
        kindOf(one) === "audio" ? player("sound", (module) => module.audioPlayer(one)) : fileLink(one),
        connection,
        one.ref,
      ),
    );
  return [visual.length > 0 && album(visual, tiles), ...cards];
}

/** @param {Attachment} file */
function fileLink({ ref }) {
  return live(h("a", { class: "card", href: mediaURL(ref), download: true }), () =>
    fileFacts("download", infos.get(ref)?.name, infos.get(ref)?.bytes),
  );
}

/**
 * A long name loses its end, so the type is also given apart.
 * @param {import("../ui/icons.js").IconName} mark
 * @param {string} [name]
 * @param {number} [size]
 */
function fileFacts(mark, name, size) {
  const type = name?.match(/.\.(\w{1,10})$/)?.[1].toUpperCase();
  const about = [type, name && size !== undefined && bytes(size)].filter(Boolean).join(" · ");
  const title = h("strong", { class: "clip", title: name }, h("bdi", null, name || t("file")));
  return [icon(mark), h("span", { class: "grow" }, title, h("span", { class: "card-about" }, about))];
}

/**
 * An attachment that has not been sent. What this browser cannot draw, as most cannot a HEIC, goes by its name.
 * @param {import("../state/files.js").Files} files
 * @param {Picked} file
 */
export function preview(files, file) {
  const { kind, name, width, copyOf } = file;
  if (kind === "file") {
    return h(
      "div",
      { class: "card" },
      fileFacts(file.uncleanable ? "alert" : "file", withoutOverrides(name), file.size),
    );
  }
  if (kind === "audio") {
    const clip = { ref: copyOf, durationMs: file.durationMs };
    return player("sound", (module) => module.audioPlayer(clip, copyOf ? undefined : files.read(file)));
  }
  const tile = h("div", { class: "tile" });
  const showName = () =>
    fill(tile, h("span", { class: "tile-name", title: t("noPreview") }, icon(kind), h("bdi", { class: "clip" }, name)));
  /** @param {string} src */
  function show(src) {
    const image = h("img", { src, alt: name, decoding: "async", onerror: showName });
    for (const event of ["load", "error"]) image.addEventListener(event, () => URL.revokeObjectURL(src));
    fill(tile, image, kind === "video" && videoMarks(file));
  }
  if (!width) showName();
  else if (copyOf) show(mediaURL(copyOf, "thumb"));
  else (file.hasStill ? files.readStill(file) : files.read(file)).then(URL.createObjectURL).then(show, showName);
  return tile;
}

/**
 * The server takes direction overrides out of a name, since they can disguise its type. This is for the time before.
 * @param {string} name
 */
const withoutOverrides = (name) => name.replace(/\p{Bidi_Control}/gu, "");

/**
 * Tells the sender what the server took out. These are the children of a live view.
 * @param {import("../state/outbox.js").Outbox} outbox
 * @param {() => Row} row
 */
export function removedNote(outbox, row) {
  const note = pick(() => {
    const refs = (row().entry?.uploads ?? row().message.attachments ?? []).map(({ ref }) => ref);
    const removed = refs.length > 0 ? outbox.removed.flatMap(([ref, kinds]) => (refs.includes(ref) ? kinds : [])) : [];
    return removed.length > 0 && t(removed.includes("location") ? "locationRemoved" : "metadataRemoved");
  });
  return note && [icon("shield"), note];
}
