// A person's own name, receipts, language and password.

import { t as common } from "../i18n/common.js";
import { isolate, languages, locale, setLocale, translator } from "../i18n/index.js";
import { api } from "../net/http.js";
import { field, form, h, toast } from "../ui/dom.js";
import { action, fetched, hint, section, select, toggle } from "./controls.js";

const t = translator({
  en: {
    name: "Display name",
    nameHint: "Your username, {username}, never changes.",
    nameSaved: "Name saved.",
    receipts: "Send receipts",
    receiptsHint: "Others see when their messages reach you, and when you read them.",
    language: "Language",
    languageHint: "For this browser and its notifications. The page reloads.",
    switchLanguage: "Switch language",
    password: "Password",
    current: "Current password",
    next: "New password",
    nextHint: "At least 8 characters. Your other devices will be signed out.",
    change: "Change password",
    changed: "Password changed.",
    signOut: "Sign out",
    signOutHint: "Removes your messages and drafts from this browser, and stops its notifications.",
  },
  ja: {
    name: "表示名",
    nameHint: "ユーザー名（{username}）は変更できません。",
    nameSaved: "名前を保存しました。",
    receipts: "配信済み・既読を知らせる",
    receiptsHint: "メッセージが届いたことと、読んだことが相手に伝わります。",
    language: "言語",
    languageHint: "このブラウザーとその通知に適用されます。ページを再読み込みします。",
    switchLanguage: "言語を切り替える",
    password: "パスワード",
    current: "現在のパスワード",
    next: "新しいパスワード",
    nextHint: "8 文字以上。ほかの端末はサインアウトされます。",
    change: "パスワードを変更",
    changed: "パスワードを変更しました。",
    signOut: "サインアウト",
    signOutHint: "このブラウザーからメッセージと下書きを消去し、通知を止めます。",
  },
  ru: {
    name: "Отображаемое имя",
    nameHint: "Имя пользователя, {username}, изменить нельзя.",
    nameSaved: "Имя сохранено.",
    receipts: "Отправлять отчёты о прочтении",
    receiptsHint: "Другие видят, когда их сообщения дошли до вас и когда вы их прочли.",
    language: "Язык",
    languageHint: "Для этого браузера и его уведомлений. Страница перезагрузится.",
    switchLanguage: "Сменить язык",
    password: "Пароль",
    current: "Текущий пароль",
    next: "Новый пароль",
    nextHint: "Не короче 8 символов. Сеансы на других устройствах завершатся.",
    change: "Сменить пароль",
    changed: "Пароль изменён.",
    signOut: "Выйти",
    signOutHint: "Сообщения и черновики будут удалены из этого браузера, а уведомления прекратятся.",
  },
});

/** @param {import("./index.js").Context} ctx */
export function accountPage(ctx) {
  // The language and signing out need no server, so they stand outside what is fetched.
  const signOut = action(t("signOut"), async () => ctx.signOut(), "danger");
  return h(
    "div",
    { class: "stack" },
    fetched(() => profile(ctx)),
    languageForm(),
    section(t("password"), passwordForm(ctx.me.actorId)),
    h("div", { class: "stack setting" }, hint(t("signOutHint")), h("div", null, signOut)),
  );
}

/** @param {import("./index.js").Context} ctx */
async function profile(ctx) {
  /** @type {import("../net/types.js").Me} */
  const me = await api.get("/me");
  /** @param {object} change */
  const save = async (change) => ctx.onMeChanged(await api.patch("/me", change));
  const name = h("input", { value: me.displayName, required: true, dir: "auto" });
  async function rename() {
    await save({ displayName: name.value });
    toast(t("nameSaved"));
  }
  const nameField = field(t("name"), name, t("nameHint", { username: isolate(me.actorId) }));
  const setting = { label: t("receipts"), hint: t("receiptsHint"), on: me.receipts };
  return [form(common("save"), rename, nameField), toggle(setting, (receipts) => save({ receipts }))];
}

/** It has a button because arrow keys change a closed list at once, and each change reloads. */
function languageForm() {
  const choice = select(Object.entries(languages), locale);
  for (const option of choice.options) option.lang = option.value;
  const change = async () => setLocale(choice.value);
  const content = form(t("switchLanguage"), change, field(t("language"), choice, t("languageHint")));
  return h("div", { class: "setting" }, content);
}

/** @param {string} username tells a password manager whose password this is */
function passwordForm(username) {
  const current = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const next = h("input", { type: "password", required: true, autocomplete: "new-password" });
  async function change() {
    await api.put("/me/password", { current: current.value, password: next.value });
    current.value = next.value = "";
    toast(t("changed"));
  }
  const whose = h("input", { hidden: true, autocomplete: "username", value: username });
  return form(t("change"), change, whose, field(t("current"), current), field(t("next"), next, t("nextHint")));
}
