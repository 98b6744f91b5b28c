// The photos that wait in the composer, and the four ways in: pick, camera, paste and drop.

import { isolate } from "../i18n/index.js";
import { preview } from "../photos/album.js";
import { fill, h, iconButton } from "../ui/dom.js";
import { t } from "./strings.js";

/** @typedef {import("../state/outbox.js").Photo} Photo */

const MOST = 20;

export class Tray {
  /** @type {Photo[]} */
  all = [];
  element = h("ul", { class: "tray", "aria-label": t("attached") });
  /** @type {WeakMap<Photo, HTMLElement>} */
  #tiles = new WeakMap();
  #adding = Promise.resolve();
  #onChange;
  #onProblem;

  /**
   * @param {() => void} onChange
   * @param {(problem: string) => void} onProblem
   */
  constructor(onChange, onProblem) {
    this.#onChange = onChange;
    this.#onProblem = onProblem;
    const picker = this.#chooser({ accept: "image/*,.heic,.heif,.avif", multiple: true });
    const camera = this.#chooser({ accept: "image/*", capture: "environment" });
    const shoot = iconButton("camera", t("camera"), () => camera.click());
    shoot.classList.add("camera");
    this.buttons = h(
      "div",
      { class: "attach" },
      iconButton("image", t("attach"), () => picker.click()),
      shoot,
      picker,
      camera,
    );
  }

  /** Resolves once the files given so far are in the tray. */
  settled() {
    return this.#adding;
  }

  /** @param {Photo[]} photos */
  show(photos) {
    this.all = photos;
    fill(
      this.element,
      photos.map((photo) => this.#tiles.get(photo) ?? this.#tile(photo)),
    );
  }

  /** @param {ClipboardEvent} event */
  paste(event) {
    const { files, types } = event.clipboardData ?? new DataTransfer();
    // An office suite offers a picture of the text that was copied, beside the text.
    if (files.length === 0 || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    this.#add(files);
  }

  /** @param {HTMLElement} zone */
  acceptDrops(zone) {
    zone.addEventListener("dragover", (event) => {
      zone.classList.toggle("dropping", Boolean(event.dataTransfer?.types.includes("Files")));
    });
    zone.addEventListener("dragleave", () => zone.classList.remove("dropping"));
    zone.addEventListener("drop", (event) => {
      zone.classList.remove("dropping");
      this.#add(event.dataTransfer?.files ?? []);
    });
  }

  /** @param {object} props */
  #chooser(props) {
    const input = h("input", { type: "file", hidden: true, ...props });
    input.addEventListener("change", () => {
      this.#add(input.files ?? []);
      input.value = "";
    });
    return input;
  }

  /** @param {Iterable<File>} given */
  #add(given) {
    const files = [...given];
    if (files.length === 0 || this.buttons.hidden) return;
    this.#adding = this.#adding.then(async () => {
      // A file with no type may be a HEIC that the system does not know; the server decides.
      const pictures = files.filter(
        (file) => file.size > 0 && /^(image\/|application\/octet-stream$|$)/.test(file.type),
      );
      const other = files.find((file) => !pictures.includes(file));
      const taken = pictures.slice(0, Math.max(0, MOST - this.all.length));
      const photos = await Promise.all(taken.map(measure));
      this.show([...this.all, ...photos]);
      this.#onChange();
      const tooMany = taken.length < pictures.length ? t("tooMany", { most: MOST }) : "";
      this.#onProblem(other ? t("notPicture", { name: isolate(other.name) }) : tooMany);
    });
  }

  /** @param {Photo} photo */
  #tile(photo) {
    const remove = iconButton("close", t("remove", { name: photo.name }), () => {
      this.show(this.all.filter((other) => other !== photo));
      this.#onChange();
      this.buttons.querySelector("button")?.focus();
    });
    const tile = h("li", { class: "tile" }, preview(photo), remove);
    this.#tiles.set(photo, tile);
    return tile;
  }
}

/**
 * @param {File} file
 * @returns {Promise<Photo>}
 */
async function measure(file) {
  const src = URL.createObjectURL(file);
  const image = h("img", { src });
  await new Promise((resolve) => (image.onload = image.onerror = resolve));
  URL.revokeObjectURL(src);
  return { blob: file, name: file.name, width: image.naturalWidth, height: image.naturalHeight };
}
