// What shows under a command that is still in the outbox, and what can be done about it.

import { errorText, t as common } from "../i18n/common.js";
import { bytes, isolate } from "../i18n/index.js";
import { ApiError } from "../net/http.js";
import { UNREADABLE } from "../state/files.js";
import { pick } from "../state/observe.js";
import { OTHER_DEVICE, bytesOf } from "../state/outbox.js";
import { button, confirmDialog, h, report } from "../ui/dom.js";
import { isTouch } from "../ui/input.js";
import { follow } from "../ui/live.js";
import { namesOf } from "./intake.js";
import { t } from "./strings.js";

/** @typedef {import("../conversation/index.js").Conversation} Conversation */
/** @typedef {import("../state/outbox.js").Entry} Entry */

/** @param {{name: string}[]} files pictures or videos that would keep their location */
export function confirmUnchanged(files) {
  const text = t("uncleanableText", { names: namesOf(files) });
  return confirmDialog({ title: t("uncleanableTitle"), text, action: t("sendUnchanged") });
}

/**
 * The children of a live view.
 * @param {Conversation} conversation
 * @param {() => Entry | undefined} current
 */
export function outboxStatus(conversation, current) {
  const { outbox } = conversation.app;
  const stage = pick(() => {
    const entry = current();
    return entry && !entry.seq && { id: entry.id, refusal: entry.refusal, files: entry.files };
  });
  if (!stage) return null;

  /** @type {(label: string, act: (entry: Entry) => unknown, kind?: string) => HTMLElement} */
  const action = (label, act, kind = "") => {
    const onclick = async () => {
      const entry = current();
      if (!isTouch()) conversation.composer.focus();
      if (entry) await Promise.resolve(act(entry)).catch(report);
    };
    return button(label, onclick, `small ${kind}`);
  };

  const { refusal, files } = stage;
  if (!refusal) {
    const trouble = pick(() => {
      const error = outbox.progress.get(stage.id)?.trouble;
      return error instanceof Error && errorText(error);
    });
    const cancel = action(common("cancel"), (entry) => conversation.composer.withdraw(entry));
    return [
      trouble && h("p", { class: "hint" }, trouble),
      ...(files.length > 0 ? [meter(outbox, current), cancel] : []),
    ];
  }

  const { type, text } = pick(() => current()?.command) ?? { type: "send" };
  const file = files[refusal.file ?? -1];
  const words = [t(`${type}Refused`), file?.name && `${isolate(file.name)}:`, why(refusal)];
  const unchanged = async (/** @type {Entry} */ entry) => (await confirmUnchanged([file])) && outbox.retry(entry, true);
  return [
    h("p", { class: "error", role: "alert" }, words.filter(Boolean).join(" ")),
    refusal.code === "unsupported_media" && file && action(t("sendUnchanged"), unchanged),
    action(common("retry"), (entry) => outbox.retry(entry)),
    text !== undefined && action(t("edit"), (entry) => conversation.composer.correct(entry)),
    action(t("discard"), (entry) => outbox.discard(entry), "danger"),
  ];
}

/** @param {NonNullable<Entry["refusal"]>} refusal */
function why(refusal) {
  if (refusal.code === OTHER_DEVICE) return t("otherDevice");
  return refusal.code === UNREADABLE ? t("fileGone") : errorText(ApiError.from(refusal));
}

/**
 * @param {import("../state/outbox.js").Outbox} outbox
 * @param {() => Entry | undefined} current
 */
function meter(outbox, current) {
  const bar = h("progress", { "aria-label": t("uploading") });
  const amount = h("span", { class: "hint" });
  return follow(h("span", { class: "meter" }, amount, bar), () => {
    const entry = current();
    if (!entry) return;
    const total = bytesOf(entry.files);
    const sent = Math.max(
      outbox.progress.get(entry.id)?.sent ?? 0,
      bytesOf(entry.files.slice(0, entry.uploads.length)),
    );
    bar.value = total ? sent / total : entry.uploads.length / entry.files.length;
    amount.textContent = total ? `${bytes(sent)} / ${bytes(total)}` : "";
  });
}
