// Keeps several attachments at once: as one ZIP that the server streams, or through the system's share sheet.

import { errorText } from "../i18n/common.js";
import { bytes } from "../i18n/index.js";
import { ApiError, api, readAnswer, root } from "../net/http.js";
import { observable, pick } from "../state/observe.js";
import { button, h, openDialog } from "../ui/dom.js";
import { follow, live } from "../ui/live.js";
import { timeZone } from "./catalog.js";
import { kindOf } from "./kinds.js";
import { t } from "./lazy.strings.js";
import { downloadURL } from "./player.js";

/** @typedef {import("../net/types.js").Attachment} Attachment */

const MOST_IN_ZIP = 4000;
/** The share sheet takes files from memory. */
const MOST_SHARED = 200 << 20;

export const canShare =
  "canShare" in navigator && navigator.canShare({ files: [new File([""], "photo.jpg", { type: "image/jpeg" })] });

/**
 * Offers the ways to keep a message's attachments.
 * @param {() => Attachment[]} attachments as they stand now
 */
export function openSave(attachments) {
  const title = () => t("saveTitle", { count: attachments().length });
  openDialog({ title, while: () => attachments().length > 0 }, saveButtons(attachments));
}

/** @param {() => Attachment[]} attachments */
export function saveButtons(attachments) {
  const state = observable({ busy: false, note: "" });
  /** @type {{of: string, files: File[]} | undefined} */
  let fetched;

  /** @param {(chosen: Attachment[]) => Promise<string>} act resolves to what is left to say */
  const run = (act) => async () => {
    if (state.busy) return;
    Object.assign(state, { busy: true, note: t("preparing") });
    Object.assign(state, { note: await act(attachments()).catch(errorText), busy: false });
  };

  /** @param {Attachment[]} chosen */
  async function share(chosen) {
    const of = chosen.map(({ ref }) => ref).join();
    const inTime = fetched?.of === of;
    if (!fetched || !inTime) fetched = { of, files: await fetchFiles(chosen) };
    try {
      await navigator.share({ files: fetched.files });
    } catch (error) {
      if (error instanceof DOMException && error.name === "AbortError") return "";
      // A browser opens the sheet only just after a press, and fetching may have taken longer.
      return t(inTime ? "shareRefused" : "shareAgain");
    }
    return "";
  }

  const buttons = [button(t("zip"), run(saveZIP), "primary"), ...(canShare ? [button(t("share"), run(share))] : [])];
  const note = live(h("p", { class: "hint", role: "status" }), () => state.note);
  return follow(h("div", { class: "saving row end" }, note, buttons), () => {
    const none = pick(() => attachments().length === 0);
    for (const one of buttons) one.disabled = none;
  });
}

/** @param {Attachment[]} attachments */
async function saveZIP(attachments) {
  if (attachments.length > MOST_IN_ZIP) {
    throw ApiError.from({ code: "too_large", message: "", reason: "archive_too_large", limit: MOST_IN_ZIP });
  }
  const archive = await api.post("/archives", { refs: attachments.map(({ ref }) => ref), timeZone: timeZone() });
  h("a", { href: new URL(archive.url, root), download: true }).click();
  return t("zipBegun", { count: archive.count, size: bytes(archive.bytes) });
}

/** @param {Attachment[]} attachments */
async function fetchFiles(attachments) {
  const files = [];
  let total = 0;
  for (const attachment of attachments) {
    // Only Apple's share sheets take HEIC and QuickTime.
    const original = kindOf(attachment) === "file" || navigator.vendor.startsWith("Apple");
    const response = await fetch(downloadURL(attachment.ref, original ? undefined : "display")).catch(unanswered);
    if (!response.ok) readAnswer(response.status, await response.text());
    total += Number(response.headers.get("Content-Length"));
    if (total > MOST_SHARED) {
      void response.body?.cancel();
      throw new Error(t("shareTooLarge", { size: bytes(MOST_SHARED) }));
    }
    const blob = await response.blob().catch(unanswered);
    files.push(new File([blob], nameIn(response.headers.get("Content-Disposition") ?? ""), { type: blob.type }));
  }
  return files;
}

/** @returns {never} */
function unanswered() {
  throw new ApiError("offline");
}

/** @param {string} disposition */
function nameIn(disposition) {
  const encoded = disposition.match(/filename\*=utf-8''([^;]+)/i)?.[1];
  if (encoded) return decodeURIComponent(encoded);
  const [, quoted, bare = ""] = disposition.match(/filename=(?:"((?:\\.|[^"])*)"|([^;]+))/) ?? [];
  return quoted?.replace(/\\(.)/g, "$1") ?? bare;
}
