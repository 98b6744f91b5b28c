// Everyone's accounts: roles, password resets and disabling.

import { isolate, translator } from "../../i18n/index.js";
import { api, path } from "../../net/http.js";
import { avatar, button, field, form, h, openDialog, toast } from "../../ui/dom.js";
import { action, confirmed, entries, entry, fetched, hint } from "../controls.js";

/** @typedef {Required<import("../../net/types.js").Person> & {admin: boolean, signedIn: boolean}} Account */

const t = translator({
  en: {
    about: "An administrator manages accounts, and reads no room for being one.",
    you: "You",
    admin: "Administrator",
    disabled: "Disabled",
    promote: "Make administrator",
    demote: "Make member",
    disable: "Disable",
    enable: "Enable",
    question:
      "{name} will be signed out everywhere, and cannot sign in until you enable the account. Their messages stay.",
    reset: "Reset password",
    password: "New password for {name}",
    resetHint: "Their devices will be signed out.",
    wasReset: "Password reset.",
  },
  ja: {
    about: "管理者はアカウントを管理します。管理者であっても、参加していないルームは読めません。",
    you: "自分",
    admin: "管理者",
    disabled: "無効",
    promote: "管理者にする",
    demote: "メンバーにする",
    disable: "無効にする",
    enable: "有効にする",
    question: "{name} はすべての端末でサインアウトされ、有効に戻すまでサインインできません。メッセージは残ります。",
    reset: "パスワードを再設定",
    password: "{name} の新しいパスワード",
    resetHint: "この人の端末はすべてサインアウトされます。",
    wasReset: "パスワードを再設定しました。",
  },
  ru: {
    about: "Администратор управляет учётными записями, но чужих комнат не читает.",
    you: "Вы",
    admin: "Администратор",
    disabled: "Заблокирован",
    promote: "Сделать администратором",
    demote: "Сделать участником",
    disable: "Заблокировать",
    enable: "Разблокировать",
    question: "{name}: все сеансы завершатся, и вход будет закрыт до разблокировки. Сообщения останутся.",
    reset: "Сбросить пароль",
    password: "Новый пароль: {name}",
    resetHint: "Сеансы на всех устройствах этого человека завершатся.",
    wasReset: "Пароль сброшен.",
  },
});

/** @returns {Promise<Account[]>} people and bots */
export async function accounts() {
  return (await api.get("/admin/people")).people;
}

/**
 * @param {Account} account
 * @param {boolean} [own]
 */
export function describe({ actorId, displayName, admin, disabled }, own = false) {
  return {
    lead: avatar(actorId, displayName),
    title: displayName,
    tags: [own && t("you"), admin && t("admin"), disabled && t("disabled")],
    detail: hint(h("bdi", null, `@${actorId}`)),
  };
}

/** @param {import("../index.js").Context} ctx */
export function peoplePage(ctx) {
  return fetched(async (redraw) => {
    const people = (await accounts()).filter((account) => !account.bot);
    const lines = people.map((person) =>
      person.actorId === ctx.me.actorId
        ? entry(describe(person, true))
        : entry(describe(person), ...actions(person, redraw)),
    );
    return [hint(t("about")), entries(lines)];
  });
}

/**
 * @param {Account} person
 * @param {() => Promise<void>} redraw
 */
function actions(person, redraw) {
  const { actorId, displayName, admin, disabled } = person;
  /** @param {object} change */
  const set = (change) => () => api.patch(path`/admin/people/${actorId}`, change).then(redraw);
  if (disabled) return [action(t("enable"), set({ disabled: false }), "small")];
  return [
    button(t("reset"), () => resetDialog(person), "small"),
    action(t(admin ? "demote" : "promote"), set({ admin: !admin }), "small"),
    confirmed(t("disable"), t("question", { name: isolate(displayName) }), set({ disabled: true })),
  ];
}

/** @param {Account} person */
function resetDialog({ actorId, displayName }) {
  // Shown as text, because it has to be passed on, and is not the administrator's own to remember.
  const password = h("input", {
    required: true,
    autocomplete: "off",
    autocapitalize: "none",
    spellcheck: "false",
  });
  async function reset() {
    await api.put(path`/admin/people/${actorId}/password`, { password: password.value });
    dialog.close();
    toast(t("wasReset"));
  }
  const label = t("password", { name: isolate(displayName) });
  const content = form(t("reset"), reset, field(label, password, t("resetHint")));
  const dialog = openDialog({ title: t("reset") }, content);
  password.focus();
}
