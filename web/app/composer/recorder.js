// Records a voice message. However the dialog closes, short of Discard, the recording goes to the
// tray, where it can be heard before it is sent.

import { t as common } from "../i18n/common.js";
import { duration } from "../photos/kinds.js";
import { button, fill, h, openDialog } from "../ui/dom.js";
import { t } from "./lazy.strings.js";

/** AAC first, since every browser plays it without the server's help. */
const FORMATS = ["audio/mp4;codecs=mp4a.40.2", "audio/webm;codecs=opus", "audio/ogg;codecs=opus", "audio/mp4"];

/** @param {import("./sources.js").Take} take */
export async function openRecorder(take) {
  const body = h("div", { class: "stack" }, h("p", { role: "status" }, t("asking")));
  const dialog = openDialog({ title: t("voice"), sticky: true }, body);
  /** @type {MediaStream | undefined} */
  let stream;
  const releaseMicrophone = () => stream?.getTracks().forEach((track) => track.stop());
  try {
    stream = await navigator.mediaDevices.getUserMedia({ audio: true });
    if (!dialog.open) return releaseMicrophone();
    const mimeType = FORMATS.find((format) => MediaRecorder.isTypeSupported(format));
    const recorder = new MediaRecorder(stream, { mimeType, audioBitsPerSecond: 64_000 });
    recorder.addEventListener("stop", releaseMicrophone);
    record(recorder, dialog, body, take);
  } catch (error) {
    releaseMicrophone();
    const close = button(common("close"), () => dialog.close());
    fill(body, h("p", { role: "alert" }, explanation(error)), close);
    close.focus();
  }
}

/**
 * @param {MediaRecorder} recorder
 * @param {HTMLDialogElement} dialog
 * @param {HTMLElement} body
 * @param {import("./sources.js").Take} take
 */
function record(recorder, dialog, body, take) {
  /** @type {Blob[]} */
  const parts = [];
  const began = performance.now();
  const elapsed = () => Math.round(performance.now() - began);
  const clock = h("p", { class: "recording", role: "timer", "aria-label": t("recording") }, duration(0));
  const holdPage = (/** @type {Event} */ event) => event.preventDefault();

  recorder.addEventListener("dataavailable", ({ data }) => {
    parts.push(data);
    fill(clock, duration(elapsed()));
  });
  // It also stops by itself, when a call comes in or the microphone is unplugged.
  recorder.addEventListener("stop", () => {
    removeEventListener("beforeunload", holdPage);
    dialog.close();
    const file = new File(parts, t("voice"), { type: parts[0]?.type.split(";")[0] });
    if (dialog.returnValue !== "discard" && file.size > 0) take([file], { durationMs: elapsed() });
  });
  recorder.start(500);
  addEventListener("beforeunload", holdPage);
  dialog.addEventListener("close", () => recorder.state !== "inactive" && recorder.stop());

  const stop = button(t("stop"), () => dialog.close(), "primary");
  const discard = button(t("discard"), () => dialog.close("discard"), "danger");
  fill(body, clock, h("div", { class: "row end" }, discard, stop));
  stop.focus();
}

/** @param {unknown} error */
function explanation(error) {
  if (!isSecureContext) return t("needsHTTPS");
  const name = error instanceof DOMException ? error.name : "";
  if (name === "NotAllowedError" || name === "SecurityError") return t("micRefused");
  if (name === "NotFoundError") return t("micMissing");
  return t(name === "NotReadableError" || name === "AbortError" ? "micBusy" : "cannotRecord");
}
