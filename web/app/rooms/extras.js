// The buttons of Room details that open another area's screen.

import { button, icon } from "../ui/dom.js";
import { lazy, mount } from "../ui/lazy.js";
import { t } from "./dialogs.strings.js";

/**
 * @param {import("../shell/app.js").App} app
 * @param {{roomId: string, owner: boolean}} room `owner` is false in a direct room
 */
export function extras(app, { roomId, owner }) {
  const notifications = () => app.settings((settings) => settings.openRoomNotifications(app.context, roomId));
  const exportRoom = () =>
    lazy(
      () => import("../moving/export.js"),
      (moving) => moving.exportRoom(roomId),
    );
  const invite = () =>
    lazy(
      () => import("../entry/links.js"),
      (module) => module.openRoomInvitations(app.store, roomId),
    );
  return [
    owner && button([icon("plus"), t("invite")], invite),
    button([icon("bell"), t("notifications")], notifications),
    button([icon("download"), t("export")], exportRoom),
    mount(
      () => import("../programs/hooks.js"),
      (module) => module.roomHooks(app.session, roomId),
    ),
  ];
}
