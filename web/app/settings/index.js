// The ways into settings. The app loads this module on demand.

import { translator } from "../i18n/index.js";
import { fill, h, icon, loadStyles, openDialog, uniqueId } from "../ui/dom.js";
import { accountPage } from "./account.js";
import { botsPage } from "./admin/bots.js";
import { invitationsPage } from "./admin/invitations.js";
import { peoplePage } from "./admin/people.js";
import { storagePage } from "./admin/storage.js";
import { devicesPage } from "./devices.js";
import { notificationsPage, roomDialog } from "./notifications.js";
import { quietPage } from "./quiet.js";
import { recentPage, whyDialog } from "./why.js";

/**
 * @typedef {object} Context
 * @property {import("../net/types.js").Me} me
 * @property {() => import("../net/types.js").Room[]} rooms
 * @property {() => unknown} signOut
 * @property {(me: import("../net/types.js").Me) => unknown} onMeChanged
 */

const t = translator({
  en: {
    title: "Settings",
    notifications: "Notifications",
    quiet: "Quiet hours",
    recent: "What rang",
    account: "Account",
    devices: "Devices",
    invitations: "Invitations",
    people: "People",
    bots: "Bots",
    storage: "Storage",
  },
  ja: {
    title: "設定",
    notifications: "通知",
    quiet: "おやすみ時間",
    recent: "通知の記録",
    account: "アカウント",
    devices: "端末",
    invitations: "招待",
    people: "ユーザー",
    bots: "ボット",
    storage: "ストレージ",
  },
  ru: {
    title: "Настройки",
    notifications: "Уведомления",
    quiet: "Тихие часы",
    recent: "Журнал",
    account: "Профиль",
    devices: "Устройства",
    invitations: "Приглашения",
    people: "Люди",
    bots: "Боты",
    storage: "Хранилище",
  },
});

/**
 * @typedef {object} Page
 * @property {string} name
 * @property {import("../ui/icons.js").IconName} mark
 * @property {(ctx: Context) => HTMLElement} draw
 * @property {boolean} [admin]
 */

/** @type {Page[]} */
const PAGES = [
  { name: t("notifications"), mark: "bell", draw: notificationsPage },
  { name: t("quiet"), mark: "clock", draw: quietPage },
  { name: t("recent"), mark: "search", draw: recentPage },
  { name: t("account"), mark: "edit", draw: accountPage },
  { name: t("devices"), mark: "shield", draw: devicesPage },
  { name: t("invitations"), mark: "plus", draw: invitationsPage, admin: true },
  { name: t("people"), mark: "people", draw: peoplePage, admin: true },
  { name: t("bots"), mark: "settings", draw: botsPage, admin: true },
  { name: t("storage"), mark: "image", draw: storagePage, admin: true },
];

const styled = Promise.all(["settings.css", "controls.css"].map((name) => loadStyles(new URL(name, import.meta.url))));

/** @param {Context} ctx */
export async function openSettings(ctx) {
  await styled;
  // A second click may have come while this module was loading.
  if (document.querySelector("dialog.settings[open]")) return;
  const pages = PAGES.filter((page) => !page.admin || ctx.me.admin);
  const panel = h("div", { class: "settings-page", role: "tabpanel", id: uniqueId(), tabindex: 0 });
  const tabs = pages.map(({ name, mark, admin }, i) => {
    const props = { type: "button", role: "tab", id: uniqueId(), "aria-controls": panel.id };
    return h("button", { ...props, "data-admin": admin, onclick: () => show(i) }, icon(mark), name);
  });

  /** @param {number} chosen */
  function show(chosen) {
    tabs.forEach((tab, i) => {
      tab.ariaSelected = String(i === chosen);
      tab.tabIndex = i === chosen ? 0 : -1;
    });
    panel.setAttribute("aria-labelledby", tabs[chosen].id);
    fill(panel, pages[chosen].draw(ctx));
    panel.scrollTop = 0;
    tabs[chosen].focus();
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const at = tabs.findIndex((tab) => tab === event.target);
    const [before, after] = [at - 1, (at + 1) % tabs.length];
    const to = { ArrowUp: before, ArrowLeft: before, ArrowDown: after, ArrowRight: after, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    show(to < 0 ? tabs.length - 1 : to);
  }

  const list = h("div", { role: "tablist", "aria-label": t("title"), onkeydown }, tabs);
  openDialog({ title: t("title"), wide: true, class: "settings" }, list, panel);
  show(0);
}

/**
 * @param {Context} _ctx
 * @param {import("../net/types.js").Room} room
 */
export async function openRoomNotifications(_ctx, room) {
  await styled;
  roomDialog(room);
}

/**
 * @param {Context} ctx
 * @param {import("../net/types.js").RoomEvent} message
 */
export async function openWhy(ctx, message) {
  await styled;
  whyDialog(ctx, message);
}
