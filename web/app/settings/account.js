// A person's own account: name and picture, language, ways of signing in, and leaving.

import { RESUME } from "../entry/arrival.js";
import "../entry/reasons.js";
import { t as common } from "../i18n/common.js";
import { isolate, languages, locale, setLocale } from "../i18n/index.js";
import { api } from "../net/http.js";
import { pictureField } from "../rooms/picture.js";
import { field, form, h, toast } from "../ui/dom.js";
import { credentialsView } from "./account/credentials.js";
import { leavingView } from "./account/leaving.js";
import { t } from "./account/strings.js";
import { action, fetched, hint, select, toggle } from "./controls.js";

/** @typedef {import("./index.js").Context} Context */

/** @param {Context} ctx */
export function accountPage(ctx) {
  /** @type {{typedName?: string, done?: string}} what a reload or a visit to the provider left */
  const { typedName, done } = JSON.parse(sessionStorage.getItem(RESUME) ?? "{}");
  sessionStorage.removeItem(RESUME);
  if (done) setTimeout(toast, 0, t(done === "prove" ? "proved" : "linked"));
  const name = h("input", { required: true, dir: "auto", maxlength: 100, value: ctx.me.displayName });
  if (typedName !== undefined) name.value = typedName;

  // The language and signing out need no server, so they stand outside what is fetched.
  const signOut = action(t("signOut"), async () => ctx.signOut(), "danger");
  return h(
    "div",
    { class: "stack" },
    pictureField(ctx.store, { actorId: ctx.me.actorId }),
    fetched(() => profile(ctx, name)),
    languageForm(name),
    credentialsView(ctx.me.actorId),
    h("div", { class: "stack setting" }, hint(t("signOutHint")), h("div", null, signOut)),
    leavingView(ctx),
  );
}

/**
 * @param {Context} ctx
 * @param {HTMLInputElement} name
 */
async function profile(ctx, name) {
  /** @type {import("../net/types.js").Me} */
  const me = await api.get("/me");
  // This shows in the field unless something was typed there.
  name.defaultValue = me.displayName;
  /** @param {object} change */
  const save = async (change) => ctx.onMeChanged(await api.patch("/me", change));
  async function rename() {
    await save({ displayName: name.value });
    toast(t("nameSaved"));
  }
  const nameField = field(t("name"), name, t("nameHint", { username: isolate(me.actorId) }));
  const setting = { label: t("receipts"), hint: t("receiptsHint"), on: me.receipts };
  return [form(common("save"), rename, nameField), toggle(setting, (receipts) => save({ receipts }))];
}

/**
 * It has a button because arrow keys change a closed list at once, and each change reloads.
 * @param {HTMLInputElement} name
 */
function languageForm(name) {
  const choice = select(Object.entries(languages), locale);
  for (const option of choice.options) option.lang = option.value;
  async function change() {
    sessionStorage.setItem(RESUME, JSON.stringify({ typedName: name.value }));
    setLocale(choice.value);
  }
  const content = form(t("switchLanguage"), change, field(t("language"), choice, t("languageHint")));
  return h("div", { class: "setting" }, content);
}
