// The ways into settings. The app loads this module on demand.

import { observable, pick, untracked } from "../state/observe.js";
import { fill, h, icon, openDialog, uniqueId } from "../ui/dom.js";
import { follow, live } from "../ui/live.js";
import { accountPage } from "./account.js";
import { botsPage } from "./admin/bots.js";
import { invitationsPage } from "./admin/invitations.js";
import { peoplePage } from "./admin/people.js";
import { storagePage } from "./admin/storage.js";
import { formUse } from "./controls.js";
import { devicesPage } from "./devices.js";
import { notificationsPage, roomDialog } from "./notifications/index.js";
import { quietPage } from "./notifications/quiet.js";
import { recentPage, whyDialog } from "./notifications/why.js";
import { t } from "./strings.js";

/**
 * @typedef {object} Context
 * @property {import("../net/types.js").Me} me
 * @property {import("../state/session.js").Session} session
 * @property {import("../state/store.js").Store} store
 * @property {() => import("../net/types.js").Room[]} rooms
 * @property {() => unknown} signOut
 * @property {(me: import("../net/types.js").Me) => unknown} onMeChanged
 */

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

export { styles } from "./styles.js";

/**
 * @param {Context} ctx
 * @param {Page["draw"]} [first] the page to start at
 */
export function openSettings(ctx, first) {
  const chosen = observable({
    index: Math.max(
      0,
      PAGES.findIndex((page) => page.draw === first),
    ),
  });
  const allowed = () => pick(() => PAGES.flatMap((page, index) => (!page.admin || ctx.me.admin ? index : [])));
  const shown = () => pick(() => (allowed().includes(chosen.index) ? chosen.index : 0));
  const panel = h("div", { class: "settings-page", role: "tabpanel", id: uniqueId(), tabindex: 0 });
  const tabs = PAGES.map(({ name, mark, admin }, index) => {
    const props = { type: "button", role: "tab", id: uniqueId(), "aria-controls": panel.id, "data-admin": admin };
    const tab = h("button", { ...props, onclick: () => choose(index) }, icon(mark), name);
    return follow(tab, () => {
      tab.ariaSelected = String(index === shown());
      tab.tabIndex = index === shown() ? 0 : -1;
    });
  });

  /** @type {{page: HTMLElement, inUse: {now: boolean}}[]} one whose form is in use outlasts a look at another */
  const made = [];
  follow(panel, () => {
    const index = shown();
    panel.setAttribute("aria-labelledby", tabs[index].id);
    if (!made[index]?.inUse.now) {
      const page = untracked(() => PAGES[index].draw(ctx));
      made[index] = { page, inUse: formUse(page) };
    }
    fill(panel, made[index].page);
    panel.scrollTop = 0;
  });

  /** @param {number} index */
  function choose(index) {
    chosen.index = index;
    tabs[index].focus();
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const indexes = allowed();
    const at = indexes.indexOf(shown());
    const [before, after] = [at - 1, (at + 1) % indexes.length];
    const to = { ArrowUp: before, ArrowLeft: before, ArrowDown: after, ArrowRight: after, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    choose(indexes.at(to) ?? 0);
  }

  const list = h("div", { role: "tablist", "aria-label": t("title"), onkeydown });
  live(list, () => allowed().map((index) => tabs[index]));
  openDialog({ title: t("title"), wide: true, class: "settings" }, list, panel);
  choose(shown());
}

/**
 * @param {Context} ctx
 * @param {string} roomId
 */
export function openRoomNotifications(ctx, roomId) {
  roomDialog(ctx.store, roomId);
}

export { whyDialog as openWhy };
