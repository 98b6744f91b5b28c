// The ways in for attachments: pick, camera, microphone, paste and drop.

import { h, icon, iconButton, openDialog } from "../ui/dom.js";
import { topOverlay } from "../ui/history.js";
import { isTouch } from "../ui/input.js";
import { lazy } from "../ui/lazy.js";
import { t } from "./strings.js";

/** @typedef {(files: Iterable<File>, known?: {durationMs: number}) => void} Take */

/** @param {Take} take */
export function attachButtons(take) {
  const element = h("div", { class: "attach" });
  /** @param {object} props */
  function chooser(props) {
    const input = h("input", { type: "file", hidden: true, ...props });
    input.addEventListener("change", () => {
      take(input.files ?? []);
      input.value = "";
    });
    element.append(input);
    return () => input.click();
  }
  // Naming ".heic" here would make Safari convert JPEGs to it.
  const library = chooser({ accept: "image/*,video/*", multiple: true });
  const camera = chooser({ accept: "image/*", capture: "environment" });
  const film = chooser({ accept: "video/*", capture: "environment" });
  const anything = chooser({ multiple: true });
  const record = () =>
    lazy(
      () => import("./recorder.js"),
      ({ openRecorder }) => openRecorder(take),
    );

  function openChoices() {
    /** @type {(name: "camera" | "video" | "microphone" | "file", act: () => unknown) => HTMLElement} */
    const choice = (name, act) => {
      const onclick = () => {
        dialog.close();
        act();
      };
      return h("button", { type: "button", class: "line", onclick }, icon(name), t(name));
    };
    const dialog = openDialog(
      { title: t("attach"), class: "choices" },
      isTouch() && [choice("camera", camera), choice("video", film)],
      choice("microphone", record),
      choice("file", anything),
    );
  }

  const microphone = iconButton("microphone", t("microphone"), record);
  microphone.classList.add("microphone");
  element.append(iconButton("plus", t("attach"), openChoices), iconButton("image", t("library"), library), microphone);
  return element;
}

/**
 * Takes files that are dropped on `zone`, and whatever is pasted while no other field or dialog wants it.
 * @param {HTMLElement} zone
 * @param {HTMLTextAreaElement} input
 * @param {Take} take
 * @returns {() => void} stops
 */
export function acceptTransfers(zone, input, take) {
  zone.addEventListener("dragover", (event) => {
    zone.classList.toggle("dropping", Boolean(event.dataTransfer?.types.includes("Files")));
  });
  zone.addEventListener("dragleave", () => zone.classList.remove("dropping"));
  zone.addEventListener("drop", (event) => {
    zone.classList.remove("dropping");
    take(event.dataTransfer?.files ?? []);
  });

  /** @param {ClipboardEvent} event */
  function onPaste(event) {
    const { target, clipboardData } = event;
    if (!clipboardData || topOverlay()) return;
    const { files, types } = clipboardData;
    // An office suite offers a picture of the text that was copied, beside the text.
    if (files.length > 0 && !(types.includes("text/plain") && types.includes("text/html"))) {
      take(files);
    } else if (target instanceof Element && target.matches("textarea, input:not([type=range])")) {
      return;
    } else {
      input.setRangeText(clipboardData.getData("text/plain"), input.selectionStart, input.selectionEnd, "end");
      input.dispatchEvent(new Event("input"));
    }
    event.preventDefault();
    input.focus();
  }
  document.addEventListener("paste", onPaste);
  return () => document.removeEventListener("paste", onPaste);
}
