// Accounts for programs, which sign in with a token.

import { isolate, translator } from "../../i18n/index.js";
import { api, path } from "../../net/http.js";
import { field, form, h } from "../../ui/dom.js";
import { action, confirmed, entries, entry, fetched, hint, reveal, section } from "../controls.js";
import { accounts, describe } from "./people.js";

const t = translator({
  en: {
    about: "A bot is an account for a program, such as hagaki send. Add it to a room like anyone else.",
    username: "Username",
    name: "Display name (optional)",
    create: "Create bot",
    bots: "Bots",
    none: "There are no bots yet.",
    tokenOf: "Token for {name}",
    token: "Token",
    once: "Copy it now: it is not shown again.",
    replace: "New token",
    replaceQuestion: "The present token of {name} will stop working.",
    revoke: "Revoke token",
    revoked: "No token",
    revokeQuestion: "{name} will be unable to connect until it has a new token.",
  },
  ja: {
    about: "ボットは hagaki send などのプログラム用のアカウントです。人と同じようにルームに追加します。",
    username: "ユーザー名",
    name: "表示名（任意）",
    create: "ボットを作成",
    bots: "ボット",
    none: "ボットはまだありません。",
    tokenOf: "{name} のトークン",
    token: "トークン",
    once: "再表示できないので、今コピーしてください。",
    replace: "トークンを再発行",
    replaceQuestion: "{name} の現在のトークンは使えなくなります。",
    revoke: "トークンを失効",
    revoked: "トークンなし",
    revokeQuestion: "再発行するまで {name} は接続できなくなります。",
  },
  ru: {
    about: "Бот — учётная запись для программы, например hagaki send. В комнату его добавляют как любого участника.",
    username: "Имя пользователя",
    name: "Отображаемое имя (необязательно)",
    create: "Создать бота",
    bots: "Боты",
    none: "Ботов пока нет.",
    tokenOf: "Токен бота {name}",
    token: "Токен",
    once: "Скопируйте его сейчас: больше он не появится.",
    replace: "Новый токен",
    replaceQuestion: "Нынешний токен бота {name} перестанет работать.",
    revoke: "Отозвать токен",
    revoked: "Нет токена",
    revokeQuestion: "Бот {name} не сможет подключиться, пока не получит новый токен.",
  },
});

export function botsPage() {
  return fetched(async (redraw) => {
    const bots = (await accounts()).filter((account) => account.bot);
    const username = h("input", { required: true, autocomplete: "off", autocapitalize: "none" });
    const name = h("input", { autocomplete: "off", dir: "auto" });
    async function create() {
      const made = await api.post("/admin/bots", {
        username: username.value.trim(),
        displayName: name.value.trim() || undefined,
      });
      await redraw();
      showToken(made);
    }
    const fields = h("div", { class: "pair" }, field(t("username"), username), field(t("name"), name));
    return [
      hint(t("about")),
      form(t("create"), create, fields),
      section(
        t("bots"),
        entries(
          bots.map((bot) => line(bot, redraw)),
          t("none"),
        ),
      ),
    ];
  });
}

/**
 * @param {import("./people.js").Account} bot
 * @param {() => Promise<void>} redraw
 */
function line(bot, redraw) {
  const token = path`/admin/bots/${bot.actorId}/token`;
  const name = isolate(bot.displayName);
  async function issue() {
    const issued = await api.post(token);
    await redraw();
    showToken(issued);
  }
  if (!bot.signedIn) return entry({ ...describe(bot), tags: [t("revoked")] }, action(t("replace"), issue, "small"));
  return entry(
    describe(bot),
    confirmed(t("replace"), t("replaceQuestion", { name }), issue),
    confirmed(t("revoke"), t("revokeQuestion", { name }), () => api.delete(token).then(redraw)),
  );
}

/** @param {{actorId: string, token: string}} issued */
function showToken({ actorId, token }) {
  const title = t("tokenOf", { name: isolate(actorId) });
  reveal({ title, label: t("token"), value: token, note: t("once") });
}
