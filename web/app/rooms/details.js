// A room's name, its members and its end.

import { t as common } from "../i18n/common.js";
import { isolate, locale } from "../i18n/index.js";
import { api, path } from "../net/http.js";
import { button, confirmDialog, field, form, h, icon, iconButton, openDialog, report } from "../ui/dom.js";
import { slot } from "../ui/redraw.js";
import { peoplePicker, personLine } from "./people.js";
import { t } from "./strings.js";

/** @typedef {import("../net/types.js").Room} Room */
/** @typedef {import("../net/types.js").Member} Member */

const DAY = 86_400;

export class RoomDetails {
  #app;
  #room;
  #path;
  /** @type {Member[]} */
  #members = [];
  #list = h("ul", { class: "members" });

  /**
   * @param {import("../shell/app.js").App} app
   * @param {Room} room
   */
  constructor(app, room) {
    this.#app = app;
    this.#room = room;
    this.#path = path`/rooms/${room.roomId}`;
    this.owner = room.role === "owner" && !room.direct;
    const notifications = () => app.settings((settings) => settings.openRoomNotifications(app.context, room));
    this.dialog = openDialog(
      { title: room.name },
      h(
        "div",
        { class: "stack" },
        this.owner && this.#renaming(),
        h(
          "div",
          { class: "row" },
          h("h3", { class: "subheading grow" }, t("members")),
          this.owner && button(t("add"), () => this.#invite(), "small"),
        ),
        this.#list,
        room.role === "owner" && this.#retention(),
        button([icon("bell"), t("notifications")], notifications),
        h(
          "div",
          { class: "row endings" },
          !room.direct && button(t("leave"), () => this.#end("leave", this.#memberPath(app.store.me)), "danger"),
          room.role === "owner" && button(t("delete"), () => this.#end("delete", this.#path), "danger"),
        ),
      ),
    );
  }

  /**
   * @param {Member[]} members
   * @param {string[]} present
   */
  draw(members, present) {
    this.#members = members;
    this.#showMembers(members.map((member) => ({ ...member, present: present.includes(member.actorId) })));
  }

  #showMembers = slot(this.#list, (/** @type {(Member & {present: boolean})[]} */ members) =>
    members.map((member) => {
      const notes = [member.role === "owner" && !this.#room.direct && t("owner"), member.present && t("online")];
      const managed = this.owner && member.actorId !== this.#app.store.me.actorId;
      return h(
        "li",
        { class: "row" },
        personLine(member, notes.filter(Boolean).join(" · ")),
        managed && this.#controls(member),
      );
    }),
  );

  /** @param {Member} member */
  #controls(member) {
    const name = isolate(member.displayName);
    const owner = member.role === "owner";
    const manage = () => {
      /** @type {(call: () => Promise<unknown>) => () => void} */
      const closing = (call) => () => call().then(() => dialog.close(), report);
      const setRole = closing(() => api.put(this.#memberPath(member), { role: owner ? "member" : "owner" }));
      const remove = closing(() => api.delete(this.#memberPath(member)));
      const dialog = openDialog(
        { title: member.displayName },
        h(
          "div",
          { class: "stack" },
          h("p", { class: "hint" }, t("ownerText")),
          button(t(owner ? "demote" : "promote"), setRole),
          h("p", { class: "hint" }, t("removeText")),
          button(t("remove"), remove, "danger"),
        ),
      );
    };
    const control = iconButton("more", t("manage", { name }), manage);
    control.dataset.key = member.actorId;
    return control;
  }

  /** @param {{actorId: string}} person */
  #memberPath({ actorId }) {
    return this.#path + path`/members/${actorId}`;
  }

  #renaming() {
    const name = h("input", { required: true, dir: "auto", autocomplete: "off", value: this.#room.name });
    const submit = async () => {
      await api.patch(this.#path, { name: name.value.trim() });
      await this.#app.store.refresh();
      this.dialog.close();
    };
    const element = form(common("save"), submit, field(t("name"), name));
    element.classList.add("inline");
    return element;
  }

  #retention() {
    let kept = this.#room.retentionSeconds;
    const options = [...new Set([0, DAY, 7 * DAY, 30 * DAY, 365 * DAY, kept])].map((seconds) =>
      h("option", { value: seconds, selected: seconds === kept }, period(seconds)),
    );
    const select = h("select", null, options);
    const submit = async () => {
      const seconds = Number(select.value);
      const shorter = seconds > 0 && (kept === 0 || seconds < kept);
      const text = t("retentionText", { period: period(seconds) });
      if (shorter && !(await confirmDialog({ title: t("retention"), text, action: t("deleteOlder") }))) return;
      await api.patch(this.#path, { retentionSeconds: (kept = seconds) });
      await this.#app.store.refresh();
      this.dialog.close();
    };
    const element = form(t("apply"), submit, field(t("retention"), select));
    element.classList.add("inline");
    return element;
  }

  #invite() {
    const { element, chosen } = peoplePicker(
      this.#app.store,
      this.#members.map((member) => member.actorId),
    );
    const submit = async () => {
      for (const actorId of chosen) await api.put(this.#memberPath({ actorId }));
      dialog.close();
    };
    const dialog = openDialog(
      { title: t("add") },
      form(t("addAction"), submit, h("p", { class: "hint" }, t("addHint")), element),
    );
  }

  /**
   * @param {"leave" | "delete"} how
   * @param {string} resource
   */
  async #end(how, resource) {
    if (!(await confirmDialog({ title: t(how), text: t(`${how}Text`), action: t(`${how}Action`) }))) return;
    this.#app.open();
    await api.delete(resource).catch((error) => {
      this.#app.open(this.#room.roomId);
      report(error);
    });
    await this.#app.store.refresh();
  }
}

/** @param {number} seconds */
function period(seconds) {
  if (seconds === 0) return t("forever");
  const units = Object.entries({ day: DAY, hour: 3600, minute: 60 });
  const [unit, length] = units.find(([, length]) => seconds % length === 0) ?? ["second", 1];
  return (seconds / length).toLocaleString(locale, { style: "unit", unit, unitDisplay: "long" });
}
