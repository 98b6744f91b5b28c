// Accounts for programs, which sign in with a token.

import { isolate } from "../../i18n/index.js";
import { api, path } from "../../net/http.js";
import { field, form, h } from "../../ui/dom.js";
import { mount } from "../../ui/lazy.js";
import { action, confirmed, entries, entry, fetched, hint, reveal, section } from "../controls.js";
import { renameButton } from "../rename.js";
import { accounts, changing, describe, standingActions } from "./people.js";
import { t } from "./strings.js";

/** @param {import("../index.js").Context} ctx */
export function botsPage({ store }) {
  return fetched(async (redraw) => {
    const bots = (await accounts(store)).filter((account) => account.bot);
    const username = h("input", { required: true, autocomplete: "off", autocapitalize: "none" });
    const name = h("input", { autocomplete: "off", dir: "auto" });
    async function create() {
      const made = await api.post("/admin/bots", { username: username.value.trim(), displayName: name.value.trim() });
      await redraw();
      showToken(made);
    }
    const fields = h("div", { class: "pair" }, field(t("username"), username), field(t("botName"), name));
    const lines = bots.map((bot) => {
      const about = describe(store, bot);
      if (bot.disabled) return entry(about, ...standingActions(bot, redraw));
      return entry({ ...about, tags: [!bot.signedIn && t("noToken")] }, ...actions(bot, redraw));
    });
    return [
      hint(t("aboutBots")),
      form(t("createBot"), create, fields),
      section(t("bots"), entries(lines, t("noBots"))),
      bots.length > 0 &&
        mount(
          () => import("../../programs/webhooks.js"),
          (module) => module.webhooks(bots),
        ),
    ];
  });
}

/**
 * @param {import("./people.js").Account} bot
 * @param {() => Promise<void>} redraw
 */
function actions(bot, redraw) {
  const token = path`/admin/bots/${bot.actorId}/token`;
  const name = isolate(bot.displayName);
  async function issue() {
    const issued = await api.post(token);
    await redraw();
    showToken(issued);
  }
  return [
    renameButton(bot.displayName, (displayName) => changing(bot, { displayName }, redraw)()),
    bot.signedIn
      ? confirmed(t("replace"), t("replaceQuestion", { name }), issue)
      : action(t("replace"), issue, "small"),
    bot.signedIn && confirmed(t("revoke"), t("revokeQuestion", { name }), () => api.delete(token).then(redraw)),
    ...standingActions(bot, redraw),
  ];
}

/** @param {{actorId: string, token: string}} issued */
function showToken({ actorId, token }) {
  reveal({ title: t("tokenOf", { name: isolate(actorId) }), label: t("token"), value: token, note: t("once") });
}
