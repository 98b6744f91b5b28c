// Who may come in, and whatever would keep their phones out.

import { invitationsView } from "../../entry/links.js";
import { warning } from "../../entry/share.js";
import { api } from "../../net/http.js";
import { h } from "../../ui/dom.js";
import { fetched, toggle } from "../controls.js";
import { t } from "./strings.js";

/** @typedef {{kind: "loopback" | "no_https" | "certificate", detail: string}} Problem */

/** @param {import("../index.js").Context} ctx */
export function invitationsPage({ store }) {
  const settings = fetched(async () => {
    /** @type {{ownersInviteNewcomers: boolean, problems: Problem[]}} */
    const { ownersInviteNewcomers: on, problems } = await api.get("/admin/settings");
    const setting = { label: t("ownersInvite"), hint: t("ownersInviteHint"), on };
    return [
      ...problems.map(explain),
      toggle(setting, (ownersInviteNewcomers) => api.patch("/admin/settings", { ownersInviteNewcomers })),
    ];
  });
  return h("div", { class: "stack" }, settings, h("div", { class: "setting" }, invitationsView(store)));
}

/** @param {Problem} problem */
function explain({ kind, detail }) {
  if (kind === "certificate") return warning(h("strong", null, t(kind)), h("p", { lang: "en" }, detail));
  return warning(
    h("strong", null, t(kind, { url: detail })),
    h("p", null, t("mendAddress")),
    h("code", null, "hagaki serve --domain chat.example.org"),
    h("p", null, t("mendProxy")),
  );
}
