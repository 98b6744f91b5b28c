// Sends a message on to another room. The server copies its attachments, so the copy outlives the
// original, and is for that room's members alone.

import { isolate } from "../i18n/index.js";
import { chooseRoom } from "../rooms/choose.js";
import { MOST_WAITING } from "../state/outbox.js";
import { toast } from "../ui/dom.js";
import { t } from "./strings.js";

/**
 * @param {import("../shell/app.js").App} app
 * @param {import("../net/types.js").RoomEvent} chosen
 */
export async function forward({ store, outbox }, chosen) {
  const roomId = await chooseRoom(store, t("forwardTo"), () => store.stands(chosen));
  const message = store.current(chosen);
  if (!roomId || !message) return;
  const { text = "", sensitive, attachments = [] } = message;
  const fitted = await outbox.add(roomId, { type: "send", text, sensitive, forwarded: true }, { copies: attachments });
  const room = isolate(store.room(roomId)?.name ?? "");
  toast(fitted ? t("forwarding", { room }) : t("full", { count: MOST_WAITING }));
}
