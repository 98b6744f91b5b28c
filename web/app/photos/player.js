// Plays video and sound, one clip at a time. No byte of a clip is fetched until Play is pressed.

import { errorText, t as common } from "../i18n/common.js";
import { locale } from "../i18n/index.js";
import { mediaURL } from "../net/http.js";
import { observable } from "../state/observe.js";
import { button, fill, h, icon, report } from "../ui/dom.js";
import { follow, live } from "../ui/live.js";
import { thumbnail } from "./album.js";
import { fetchInfo, infos, needingInfo } from "./info.js";
import { duration } from "./kinds.js";
import { t } from "./player.strings.js";

/** @typedef {import("../net/types.js").Attachment} Attachment */
/** @typedef {import("../net/socket.js").Connection} Connection */

const SPEEDS = [1, 1.5, 2];

/** @type {HTMLMediaElement | undefined} */
let playing;

/**
 * The bytes of `display` change when a conversion ends, so until it has, the original is played.
 * @param {string} ref
 */
function sourceOf(ref) {
  const info = infos.get(ref);
  return mediaURL(ref, info && !info.converting ? "display" : undefined);
}

/**
 * Stops a clip, and its download with it.
 * @param {HTMLMediaElement} media
 */
export function unload(media) {
  media.removeAttribute("src");
  media.load();
}

/**
 * @param {HTMLMediaElement} media
 * @param {string} [ref] absent for a clip that is not on the server yet
 */
function playback(media, ref) {
  const state = observable({ trouble: "" });
  // It must run within the press itself, or iOS refuses. A failure arrives as an error event.
  function play() {
    state.trouble = "";
    if (ref && !media.src) media.src = sourceOf(ref);
    media.play().catch(() => {});
  }
  async function onFailure() {
    if (!ref) return void (state.trouble = t("cannotPlay"));
    const { src, error } = media;
    unload(media);
    try {
      const { converting } = await fetchInfo(ref);
      if (sourceOf(ref) !== src) return play();
      const cut = error?.code === MediaError.MEDIA_ERR_NETWORK;
      state.trouble = t(cut ? "interrupted" : converting ? "converting" : "cannotPlay");
    } catch (failure) {
      state.trouble = errorText(failure);
    }
  }
  media.addEventListener("error", onFailure);
  // A browser that lacks the video's codec may go on with the sound alone.
  media.addEventListener("loadeddata", () => media instanceof HTMLVideoElement && !media.videoWidth && onFailure());
  media.addEventListener("play", () => {
    if (playing !== media) playing?.pause();
    playing = media;
  });
  const trouble = live(h("div", { class: "player-trouble", role: "alert" }), () => {
    if (!state.trouble) return null;
    const download = ref && h("a", { class: "button small", href: downloadURL(ref), download: true }, t("download"));
    return [h("p", null, state.trouble), download, ref && button(common("retry"), play, "small")];
  });
  return { play, trouble };
}

/**
 * The server names a download by its room, and by when it was sent in this time zone.
 * @param {string} ref
 * @param {"display"} [size]
 */
export function downloadURL(ref, size) {
  const url = new URL(mediaURL(ref, size));
  url.searchParams.set("tz", Intl.DateTimeFormat().resolvedOptions().timeZone);
  return url.href;
}

/**
 * A player's keys and taps are its own, and not those of the message or viewer around it.
 * @param {HTMLElement} control
 */
function keepEvents(control) {
  control.addEventListener("click", (event) => event.stopPropagation());
  control.addEventListener("keydown", (event) => event.key !== "Escape" && event.stopPropagation());
}

/**
 * A poster that turns into the browser's own player.
 * @param {Connection} connection
 * @param {Attachment} attachment
 */
export function videoPlayer(connection, attachment) {
  const label = t("playVideo");
  const video = h("video", { controls: true, playsinline: true, preload: "none", "aria-label": label });
  const { play, trouble } = playback(video, attachment.ref);
  keepEvents(video);
  function start() {
    if (infos.get(attachment.ref)?.poster) video.poster = mediaURL(attachment.ref, "thumb");
    fill(element, video, trouble);
    video.focus({ preventScroll: true });
    play();
  }
  /** @type {HTMLElement} */
  const element = h(
    "div",
    { class: "tile player" },
    thumbnail(connection, attachment, () => label, start),
  );
  return { element: needingInfo(element, connection, attachment.ref), start };
}

/**
 * A voice message, or any other sound.
 * @param {{ref?: string, durationMs?: number}} clip
 * @param {Promise<Blob>} [unsent] its bytes, if it has no reference yet
 */
export function audioPlayer({ ref, durationMs = 0 }, unsent) {
  const audio = h("audio", { preload: "none" });
  const { play, trouble } = playback(audio, ref);
  unsent?.then((blob) => (audio.src = URL.createObjectURL(blob))).catch(report);
  const state = observable({ paused: true, at: 0, length: durationMs, speed: 1 });
  for (const event of ["play", "pause", "emptied", "timeupdate", "durationchange"]) {
    audio.addEventListener(event, () => {
      state.paused = audio.paused;
      if (event === "timeupdate" && audio.readyState > 0) state.at = audio.ended ? 0 : audio.currentTime * 1000;
      if (!durationMs && Number.isFinite(audio.duration)) state.length = audio.duration * 1000;
    });
  }
  // The bar can be moved before anything is loaded.
  audio.addEventListener("loadedmetadata", () => state.at > 0 && (audio.currentTime = state.at / 1000));

  const onclick = () => (audio.paused ? play() : audio.pause());
  const toggle = h("button", { type: "button", class: "icon-button", onclick });
  live(toggle, () => {
    toggle.ariaLabel = t(state.paused ? "playVoice" : "pause");
    return icon(state.paused ? "play" : "pause");
  });
  const bar = h("input", { type: "range", step: "any", "aria-label": t("position") });
  bar.addEventListener("input", () => (audio.currentTime = (state.at = bar.valueAsNumber) / 1000));
  keepEvents(bar);
  const time = h("span", { class: "card-about" });
  const faster = () => {
    state.speed = SPEEDS[(SPEEDS.indexOf(state.speed) + 1) % SPEEDS.length];
    audio.defaultPlaybackRate = audio.playbackRate = state.speed;
  };
  const speed = h("button", { type: "button", class: "speed", onclick: faster });
  const row = h("div", { class: "card voice" }, toggle, h("div", { class: "grow" }, bar, time), speed, audio);
  follow(row, () => {
    bar.max = String(state.length);
    bar.valueAsNumber = state.at;
    const times = [state.at > 0 && duration(state.at), state.length > 0 && duration(state.length)];
    bar.ariaValueText = time.textContent = times.filter(Boolean).join(" / ");
    speed.textContent = `${state.speed.toLocaleString(locale)}×`;
    speed.ariaLabel = `${t("speed")}: ${speed.textContent}`;
  });
  return h("div", null, row, trouble);
}
