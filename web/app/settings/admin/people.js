// Everyone's accounts: roles, reset links, disabling and deleting.

import { shareLink } from "../../entry/share.js";
import { isolate } from "../../i18n/index.js";
import { api, path } from "../../net/http.js";
import { personAvatar } from "../../rooms/people.js";
import { button, confirmDialog, h } from "../../ui/dom.js";
import { askToDelete } from "../account/leaving.js";
import { action, confirmed, entries, entry, fetched, hint } from "../controls.js";
import { t } from "./strings.js";

/** @typedef {import("../../net/types.js").Person & {admin: boolean, signedIn: boolean}} Account */
/** @typedef {import("../../state/store.js").Store} Store */

/**
 * People and bots. A view that asks is drawn again when anyone changes.
 * @param {Store} store
 * @returns {Promise<Account[]>}
 */
export async function accounts(store) {
  void store.people;
  return (await api.get("/admin/people")).people;
}

/**
 * @param {Store} store
 * @param {Account} account
 */
export function describe(store, { actorId, displayName, admin, disabled }) {
  return {
    lead: personAvatar(store, actorId),
    title: displayName,
    tags: [actorId === store.me.actorId && t("you"), admin && t("admin"), Boolean(disabled) && t("disabled")],
    detail: hint(h("bdi", null, `@${actorId}`)),
  };
}

/** @param {import("../index.js").Context} ctx */
export function peoplePage({ store }) {
  return fetched(async (redraw) => {
    const people = (await accounts(store)).filter((account) => !account.bot);
    const lines = people.map((person) =>
      entry(describe(store, person), ...(person.actorId === store.me.actorId ? [] : actions(person, redraw))),
    );
    return [hint(t("aboutPeople")), entries(lines)];
  });
}

/**
 * @param {Account} account
 * @param {object} change
 * @param {() => Promise<void>} redraw
 */
export function changing({ actorId }, change, redraw) {
  return () => api.patch(path`/admin/people/${actorId}`, change).then(redraw);
}

/**
 * The buttons that people and bots both have.
 * @param {Account} account
 * @param {() => Promise<void>} redraw
 */
export function standingActions(account, redraw) {
  const name = isolate(account.displayName);
  const flip = changing(account, { disabled: !account.disabled }, redraw);
  const consequence = t(account.bot ? "disableBotQuestion" : "disableQuestion", { name });
  /** @param {string} messages */
  const remove = (messages) => api.delete(path`/admin/people/${account.actorId}`, { messages }).then(redraw);
  const ask = () => askToDelete({ title: t("deleteTitle", { name }), text: t("deleteText") }, remove);
  return [
    account.disabled ? action(t("enable"), flip, "small") : confirmed(t("disable"), consequence, flip),
    button(t("delete"), ask, "small danger"),
  ];
}

/**
 * @param {Account} person
 * @param {() => Promise<void>} redraw
 */
function actions(person, redraw) {
  if (person.disabled) return standingActions(person, redraw);
  const name = isolate(person.displayName);
  async function reset() {
    const { url } = await api.post(path`/admin/people/${person.actorId}/reset-link`);
    shareLink({ title: t("resetTitle", { name }), url, note: t("resetNote") });
  }
  const role = person.admin ? "demote" : "promote";
  const question = { title: t(role), text: t(`${role}Question`, { name }), action: t(role) };
  const flip = changing(person, { admin: !person.admin }, redraw);
  return [
    action(t("reset"), reset, "small"),
    action(t(role), async () => (await confirmDialog(question)) && flip(), "small"),
    ...standingActions(person, redraw),
  ];
}
