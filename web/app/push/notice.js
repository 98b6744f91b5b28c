// The notice inside the page. A visible page means an unlocked screen, so it may say more than the
// operating system is given; and unlike a notification, it leaves nothing behind.

import { t } from "../i18n/common.js";
import { api } from "../net/http.js";
import { h, iconButton, loadStyles } from "../ui/dom.js";
import { pictureOf, roomOf } from "./payload.js";

const SHOWN_MS = 8000;
const MOST = 3;

const tray = h("div", { class: "notices", role: "status", "aria-atomic": "false" });

/** @type {Promise<unknown> | undefined} */
let styled;

/**
 * Numbers requests and dismissals alike, so that a late answer neither replaces a newer notice nor
 * brings back one that was dismissed.
 */
let clock = 0;
let allDismissedAt = 0;
/** @type {Map<string | null, number>} */
const settledAt = new Map();

/** A screen reader announces only what is added to a region that was already there. */
export function mountNotices() {
  styled ??= loadStyles(new URL("notice.css", import.meta.url));
  if (!tray.isConnected) document.body.append(tray);
}

/**
 * Shows what the server allows of a message in another room. It never fails: the room list's
 * unread count tells of the message anyway.
 * @param {{openRoom: (roomId: string | null) => unknown}} ctx
 * @param {string} messageId
 */
export async function showNotice(ctx, messageId) {
  const askedAt = ++clock;
  mountNotices();
  const answer = await api.get("/notifications/notice", { messageId }).catch(() => null);
  await styled;
  /** @type {import("./payload.js").Note | undefined} */
  const note = answer?.notification;
  if (!note || document.hidden) return;
  const roomId = roomOf(note.navigate);
  if (askedAt < Math.max(allDismissedAt, settledAt.get(roomId) ?? 0)) return;
  settledAt.set(roomId, askedAt);
  remove(roomId);
  tray.append(card(note, roomId, () => ctx.openRoom(roomId)));
  if (tray.children.length > MOST) tray.firstElementChild?.remove();
}

/** @param {string | null} roomId null: the notice that names no room */
export function dismissNotice(roomId) {
  settledAt.set(roomId, ++clock);
  remove(roomId);
}

export function dismissAllNotices() {
  allDismissedAt = ++clock;
  tray.replaceChildren();
}

/** @param {string | null} roomId */
function remove(roomId) {
  tray.querySelector(`[data-room="${CSS.escape(roomId ?? "")}"]`)?.remove();
}

/**
 * @param {import("./payload.js").Note} note
 * @param {string | null} roomId
 * @param {() => unknown} open
 */
function card(note, roomId, open) {
  const picture = pictureOf(note);
  const onclick = () => {
    notice.remove();
    open();
  };
  /** @type {HTMLElement} */
  const notice = h(
    "div",
    { class: "notice", "data-room": roomId ?? "" },
    h(
      "button",
      { type: "button", class: "row grow", onclick },
      h("img", { src: picture ?? "icons/icon.svg", alt: "" }),
      h(
        "span",
        { class: "grow" },
        h("strong", { class: "clip", dir: "auto" }, note.title),
        h("span", { class: "notice-text", dir: "auto" }, note.body),
      ),
    ),
    iconButton("close", t("close"), () => notice.remove()),
  );
  const timer = setInterval(() => {
    if (notice.matches(":hover, :focus-within")) return;
    clearInterval(timer);
    notice.remove();
  }, SHOWN_MS);
  return notice;
}
