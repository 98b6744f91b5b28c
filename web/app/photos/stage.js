// Fits, zooms and pans the viewer's photo. Panning is the browser's own scrolling.

import { t as common } from "../i18n/common.js";
import { mediaURL } from "../net/http.js";
import { button, fill, h } from "../ui/dom.js";
import { t } from "./lazy.strings.js";
import { unload } from "./player.js";

/** Taller than this many widths, a picture is read by scrolling and not squeezed onto the screen. */
const LONG = 2.5;
const READING_WIDTH = 720;
const SWIPE = 60;
/** A swipe this near a video's lower edge is on its seek bar. */
const VIDEO_CONTROLS = 72;
/** The originals that every browser draws upright. A WebP's orientation is obeyed by only some. */
const ANY_BROWSER = /^image\/(jpeg|png|gif)$/;

export class Stage {
  element = h("div", { class: "stage", tabindex: 0, role: "group", "aria-label": t("stage") });
  #image = h("img");
  #photo = { ref: "", mediaType: "", width: 1, height: 1 };
  #zoom = 1;
  #sharpened = false;
  #resizes = new ResizeObserver(() => this.#size());

  /** @param {(step: number) => void} onSwipe */
  constructor(onSwipe) {
    const { element } = this;
    this.#resizes.observe(element, { box: "border-box" });
    element.addEventListener("dblclick", (event) => this.zoomBy(this.#zoom > 1 ? 0 : 2.5, event));
    element.addEventListener("pointermove", ({ pointerType, buttons, movementX, movementY }) => {
      if (pointerType === "mouse" && buttons === 1) element.scrollBy(-movementX, -movementY);
    });
    // A pinch on a trackpad arrives as a wheel with Ctrl.
    element.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY / 200), event);
    });
    this.#followFingers(onSwipe);
  }

  close() {
    this.#resizes.disconnect();
    this.#put(null);
  }

  /** @param {string} label */
  set label(label) {
    this.#image.alt = label;
  }

  get pansSideways() {
    return this.element.scrollWidth > this.element.clientWidth + 1;
  }

  /**
   * @param {import("../net/types.js").Attachment} photo
   * @param {string} label
   */
  show(photo, label) {
    this.#photo = photo;
    this.#zoom = 1;
    this.#sharpened = false;
    const image = (this.#image = h("img", { alt: label, draggable: "false", src: mediaURL(photo.ref, "display") }));
    // The thumbnail, which the browser already has, stands in until the full view arrives.
    image.style.backgroundImage = `url("${mediaURL(photo.ref, "thumb")}")`;
    image.addEventListener("load", () => {
      image.style.backgroundImage = "";
      image.classList.add("loaded");
      this.#size();
    });
    image.addEventListener("error", () => {
      const again = () => {
        this.show(photo, image.alt);
        this.element.focus();
      };
      if (image.isConnected) this.showInstead([t("photoNotLoaded"), button(common("retry"), again, "small")]);
    });
    this.#put(image);
    this.#size();
    this.element.scrollTo(0, 0);
  }

  /** @param {HTMLElement} player */
  showVideo(player) {
    this.#put(player);
  }

  /** @param {import("../ui/live.js").Children} words */
  showInstead(words) {
    this.#put(h("div", { class: "timeline-edge", role: "status" }, words));
  }

  /** @param {HTMLElement | null} content */
  #put(content) {
    this.element.querySelectorAll("video").forEach(unload);
    fill(this.element, content);
  }

  /**
   * @param {number} factor 0 returns to the fitted size
   * @param {{clientX: number, clientY: number}} [fixed] the point that stays put; the middle otherwise
   */
  zoomBy(factor, fixed) {
    if (!this.#image.isConnected) return;
    const frame = this.element.getBoundingClientRect();
    const { clientX, clientY } = fixed ?? { clientX: frame.x + frame.width / 2, clientY: frame.y + frame.height / 2 };
    const was = this.#image.getBoundingClientRect();
    const most = Math.max(4, (2 * this.#photo.width) / this.#fitted());
    this.#zoom = Math.min(Math.max(this.#zoom * factor, 1), most);
    this.#size();
    const now = this.#image.getBoundingClientRect();
    const grown = now.width / was.width;
    this.element.scrollBy(now.x + (clientX - was.x) * grown - clientX, now.y + (clientY - was.y) * grown - clientY);
  }

  /** The photo's width at no zoom. */
  #fitted() {
    const { width, height } = this.#photo;
    const { clientWidth, offsetWidth, offsetHeight } = this.element;
    if (height > LONG * width) return Math.min(width, clientWidth, READING_WIDTH);
    return Math.min(width, offsetWidth, (offsetHeight * width) / height);
  }

  #size() {
    const image = this.#image;
    const { ref, mediaType, width, height } = this.#photo;
    const shown = Math.floor(this.#fitted() * this.#zoom);
    image.style.width = `${shown}px`;
    image.style.height = `${Math.floor((shown * height) / width)}px`;
    const coarse = image.naturalWidth > 0 && image.naturalWidth < Math.min(width, shown * devicePixelRatio);
    const wanted = this.#zoom > 1 || height > LONG * width;
    if (!coarse || !wanted || this.#sharpened || !ANY_BROWSER.test(mediaType)) return;
    this.#sharpened = true;
    // The original takes over only once it has come whole, and the right way up.
    const original = h("img", { src: mediaURL(ref) });
    original.addEventListener("load", () => original.naturalWidth === width && (image.src = original.src));
  }

  /** @param {(step: number) => void} onSwipe */
  #followFingers(onSwipe) {
    /** @type {Touch | undefined} */
    let start;
    let spread = 0;
    /** @param {TouchList} touches */
    const between = ({ 0: a, 1: b }) => ({
      distance: Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY),
      clientX: (a.clientX + b.clientX) / 2,
      clientY: (a.clientY + b.clientY) / 2,
    });
    this.element.addEventListener("touchstart", ({ touches, target }) => {
      const bottom = target instanceof HTMLVideoElement ? target.getBoundingClientRect().bottom : Infinity;
      const free = !this.pansSideways && touches[0].clientY < bottom - VIDEO_CONTROLS;
      start = touches.length === 1 && free ? touches[0] : undefined;
      spread = touches.length === 2 ? between(touches).distance : 0;
    });
    this.element.addEventListener("touchmove", (event) => {
      if (event.touches.length !== 2 || !spread) return;
      if (event.cancelable) event.preventDefault();
      const pinch = between(event.touches);
      this.zoomBy(pinch.distance / spread, pinch);
      spread = pinch.distance;
    });
    this.element.addEventListener("touchend", ({ changedTouches: { 0: end } }) => {
      if (!start) return;
      const across = end.clientX - start.clientX;
      if (Math.abs(across) > Math.max(SWIPE, 2 * Math.abs(end.clientY - start.clientY))) onSwipe(-Math.sign(across));
    });
  }
}
