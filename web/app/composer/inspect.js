// What a picked file is, as far as this browser can tell. The server has the last word.

import { h } from "../ui/dom.js";

/** @typedef {import("../photos/kinds.js").Kind} Kind */
/** @typedef {{width: number, height: number, durationMs?: number, still?: Blob}} Measures */

const STILL = 800;
const PATIENCE = 10_000;

/**
 * How the formats begin, in the order to try them. Hagaki cleans all but the first.
 * @type {[RegExp, Kind | "uncleanable"][]}
 */
const SIGNATURES = [
  [/^(II[*RU]|MM\0\*|FUJIFILM|....ftypcrx |RIFF....AVI )/s, "uncleanable"],
  [/^(\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|....ftyp(hei[cxms]|hev[cx]|m[is]f1|avi[fs]))/s, "image"],
  [/^(ID3[^ -~]|\xff[\xfb\xfa\xf3\xf2]|RIFF....WAVE|OggS.{24}OpusHead|....ftypM4[AB] )/s, "audio"],
  [/^(....ftyp|\0...(moov|mdat|wide)|.E\xdf\xa3)/s, "video"],
];

/** What systems call the pictures that Hagaki cleans. If one is damaged, the server says how. */
const CLEANED_PICTURE = /^image\/(jpeg|a?png|gif|webp|hei[cf]|avif)$/;

/** Camera formats for which a system may know no type. */
const CAMERA_NAME =
  /\.(3fr|arw|cr[23w]|dng|iiq|jxl|mrw|nef|nrw|orf|pef|raf|raw|rw[2l]|sr[2fw]|x3f|braw|r3d|m2ts|mts|mxf|wmv|flv)$/i;

/**
 * @param {Blob} blob
 * @param {number} start
 * @param {number} length
 * @returns {Promise<string>} a character for each byte
 */
async function peek(blob, start, length) {
  return String.fromCharCode(...new Uint8Array(await blob.slice(start, start + length).arrayBuffer()));
}

/**
 * Rejects if the file cannot be read, as a folder cannot.
 * @param {File} file
 * @returns {Promise<{kind: Kind, uncleanable?: boolean}>}
 */
export async function identify(file) {
  const head = await peek(file, 0, 40);
  const kind = SIGNATURES.find(([signature]) => signature.test(head))?.[1];
  if (kind === "video" && file.type.startsWith("audio/")) return { kind: "audio" };
  if (kind && kind !== "uncleanable") return { kind };
  if (!kind && CLEANED_PICTURE.test(file.type)) return { kind: "image" };
  return {
    kind: "file",
    uncleanable: Boolean(kind) || /^(image|video)\//.test(file.type) || CAMERA_NAME.test(file.name),
  };
}

/**
 * Its upright size, which is 0 if this browser cannot show it, and a still where the file will not do as one.
 * @param {Blob} blob
 * @param {Kind} kind
 * @returns {Promise<Measures>}
 */
export async function measure(blob, kind) {
  const measuring = kind === "image" ? measurePicture(blob) : kind === "video" ? measureVideo(blob) : undefined;
  return (await measuring?.catch(() => undefined)) ?? { width: 0, height: 0 };
}

/** @param {Blob} blob */
async function measurePicture(blob) {
  const { plain, orientation } = await withoutWebPOrientation(blob);
  const image = h("img", { src: URL.createObjectURL(plain) });
  await next(image, "load").finally(() => URL.revokeObjectURL(image.src));
  const { naturalWidth: width, naturalHeight: height } = image;
  return orientation > 1 ? withStill(image, width, height, orientation) : { width, height };
}

/** @param {Blob} blob */
async function measureVideo(blob) {
  const src = URL.createObjectURL(blob);
  const video = h("video", { src, preload: "metadata", playsinline: true });
  video.muted = true;
  try {
    await next(video, "loadedmetadata");
    // Seeking is what makes iOS decode a frame, and the very first is often black.
    video.currentTime = Math.min(0.1, video.duration / 2);
    await next(video, "seeked");
    if (!video.videoWidth) return undefined;
    const durationMs = Number.isFinite(video.duration) ? Math.round(video.duration * 1000) : undefined;
    return { ...(await withStill(video, video.videoWidth, video.videoHeight, 1)), durationMs };
  } finally {
    video.removeAttribute("src");
    video.load();
    URL.revokeObjectURL(src);
  }
}

/**
 * @param {HTMLElement} element
 * @param {string} event
 */
function next(element, event) {
  return new Promise((resolve, reject) => {
    element.addEventListener(event, resolve);
    element.addEventListener("error", reject);
    setTimeout(reject, PATIENCE);
  });
}

/**
 * @param {CanvasImageSource} source
 * @param {number} across
 * @param {number} down
 * @param {number} orientation EXIF's, from 1 to 8
 * @returns {Promise<Measures>}
 */
async function withStill(source, across, down, orientation) {
  const [width, height] = orientation > 4 ? [down, across] : [across, down];
  const scale = Math.min(1, STILL / Math.max(width, height));
  const canvas = h("canvas", { width: Math.ceil(width * scale), height: Math.ceil(height * scale) });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.translate(canvas.width / 2, canvas.height / 2);
  pen.rotate((Math.PI / 2) * [0, 0, 2, 2, 3, 1, 1, 3][orientation - 1]);
  pen.scale([2, 4, 5, 7].includes(orientation) ? -scale : scale, scale);
  pen.drawImage(source, -across / 2, -down / 2, across, down);
  /** @type {Blob | null} */
  const still = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.85));
  return { width, height, still: still ?? undefined };
}

/**
 * Some browsers obey a WebP's orientation and some do not, so it is hidden from all, and applied here.
 * @param {Blob} blob
 */
async function withoutWebPOrientation(blob) {
  const view = async (/** @type {number} */ start, /** @type {number} */ length) =>
    new DataView(await blob.slice(start, start + length).arrayBuffer());
  const head = await peek(blob, 0, 21);
  const hasExif = /^RIFF....WEBPVP8X/s.test(head) && head.charCodeAt(20) & 8;
  for (let at = 12; hasExif && at + 8 < blob.size;) {
    const length = (await view(at + 4, 4)).getUint32(0, true);
    if ((await peek(blob, at, 4)) === "EXIF") {
      const prefix = (await peek(blob, at + 8, 4)) === "Exif" ? 6 : 0;
      const plain = new Blob([blob.slice(0, at), "JUNK", blob.slice(at + 4)], { type: "image/webp" });
      return { plain, orientation: orientationIn(await view(at + 8 + prefix, length - prefix)) };
    }
    at += 8 + length + (length % 2);
  }
  return { plain: blob, orientation: 1 };
}

/** @param {DataView} exif */
function orientationIn(exif) {
  const little = exif.getUint8(0) === 0x49;
  const tags = exif.getUint32(4, little) + 2;
  for (let at = tags; at < tags + 12 * exif.getUint16(tags - 2, little); at += 12) {
    if (exif.getUint16(at, little) === 0x112) return exif.getUint16(at + 8, little) % 9;
  }
  return 1;
}
