// Why a message rang on each of one's devices, or did not.

import { isolate, locale } from "../../i18n/index.js";
import { api } from "../../net/http.js";
import { button, h, openDialog } from "../../ui/dom.js";
import { entries, entry, fetched, hint, when } from "../controls.js";
import { deviceName } from "../devices.js";
import { verdict } from "./levels.js";
import { outcomeText } from "./outcome.js";
import { t } from "./why.strings.js";

/**
 * @typedef {import("./outcome.js").Outcome & Parameters<typeof verdict>[0] & {
 *   roomId: string, deviceId: string, deviceName: string, time: string, attempts: number,
 *   fields: ("sender" | "room" | "text" | "image" | "file")[], folded?: boolean,
 * }} Decision
 */

const list = new Intl.ListFormat(locale);

/** @param {Decision} decision */
function explanation(decision) {
  const { status, skip, attempts, folded } = decision;
  const fields = decision.fields.map((name) => t(name));
  const facts = [
    (!skip || skip === "level-none") && verdict(decision),
    fields.length > 0 ? t("left", { fields: list.format(fields) }) : t("nothingLeft"),
    folded && t("folded"),
    attempts > 1 && t("attempts", { count: attempts }),
  ];
  return [
    h("p", { class: status === "delivered" && "rang" }, outcomeText(decision)),
    hint(facts.filter(Boolean).join(" ")),
  ];
}

/**
 * @param {string | undefined} messageId without one, the newest records
 * @param {(decision: Decision) => HTMLElement} line
 */
function records(messageId, line) {
  return fetched(async (redraw) => {
    /** @type {{decisions: Decision[]}} */
    const { decisions } = await api.get("/notifications", { messageId });
    const waiting = decisions.some((decision) => decision.status === "waiting");
    return [entries(decisions.map(line), t("none")), waiting && h("div", null, button(t("refresh"), redraw))];
  });
}

/**
 * @param {import("../index.js").Context} ctx
 * @param {{messageId: string}} message
 */
export function whyDialog(ctx, { messageId }) {
  const content = records(messageId, (decision) =>
    entry({
      title: deviceName(decision.deviceName),
      tags: [decision.deviceId === ctx.me.deviceId && t("here")],
      detail: explanation(decision),
    }),
  );
  openDialog({ title: t("title") }, content);
}

/** @param {import("../index.js").Context} ctx */
export function recentPage(ctx) {
  const content = records(undefined, (decision) => {
    const room = ctx.rooms().find(({ roomId }) => roomId === decision.roomId);
    const where = hint(`${when(decision.time)} · ${isolate(deviceName(decision.deviceName))}`);
    return entry({ title: room?.name ?? t("formerRoom"), detail: [where, ...explanation(decision)] });
  });
  return h("div", { class: "stack" }, hint(t("about")), content);
}
