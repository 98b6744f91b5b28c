// In Settings, Bots: where each bot's events are posted, and how that is going.

import { t as common } from "../i18n/common.js";
import { isolate } from "../i18n/index.js";
import { api, path } from "../net/http.js";
import { action, confirmed, entries, entry, fetched, hint, reveal, section, when } from "../settings/controls.js";
import { button, field, form, h, openDialog } from "../ui/dom.js";
import "./reasons.js";
import { t } from "./strings.js";

/** @typedef {{actorId: string, displayName: string, disabled?: boolean, signedIn?: boolean}} Bot */
/**
 * @typedef {object} Webhook
 * @property {string} actorId
 * @property {string} origin
 * @property {number} waiting
 * @property {string} [failure] "unreachable", "not-allowed", or "HTTP" and a status
 * @property {number} [failures]
 * @property {string} [failedAt]
 */

/** @param {Bot[]} bots */
export function webhooks(bots) {
  const content = fetched(async (redraw) => {
    /** @type {{webhooks: Webhook[]}} */
    const { webhooks } = await api.get("/admin/webhooks");
    const byBot = new Map(webhooks.map((webhook) => [webhook.actorId, webhook]));
    return [
      entries(bots.map((bot) => line(bot, byBot.get(bot.actorId), redraw))),
      webhooks.length > 0 && h("div", null, action(t("refresh"), redraw, "small")),
    ];
  });
  return section(t("webhooks"), hint(t("aboutWebhooks")), content);
}

/**
 * @param {Bot} bot
 * @param {Webhook | undefined} webhook
 * @param {() => Promise<void>} redraw
 */
function line(bot, webhook, redraw) {
  const resource = path`/admin/bots/${bot.actorId}/webhook`;
  const name = isolate(bot.displayName);

  function openSetting() {
    const url = h("input", { type: "url", required: true, autocomplete: "off", placeholder: "https://…" });
    async function submit() {
      const { secret } = await api.put(resource, { url: url.value });
      dialog.close();
      await redraw();
      reveal({ title: t("secretOf", { name }), label: t("secret"), value: secret, note: t("secretHint") });
    }
    const address = field(t("address"), url, t(webhook ? "changeHint" : "addressHint"));
    const dialog = openDialog({ title: t("webhookOf", { name }) }, form(common("save"), submit, address));
    url.focus();
  }

  const set = button(t(webhook ? "change" : "set"), openSetting, "small");
  if (!webhook) return entry({ title: bot.displayName, detail: hint(t("noWebhook")) }, set);
  return entry(
    { title: bot.displayName, tags: [(bot.disabled || !bot.signedIn) && t("paused")], detail: progress(webhook) },
    set,
    confirmed(t("remove"), t("removeQuestion", { name }), () => api.delete(resource).then(redraw)),
  );
}

/** @param {Webhook} webhook */
function progress({ origin, waiting, failure, failures = 0, failedAt = "" }) {
  const cause = failure === "unreachable" || failure === "not-allowed" ? t(failure) : failure;
  return [
    hint(origin),
    hint(waiting > 0 ? t("waiting", { count: waiting }) : t("nothingWaits")),
    cause && h("p", { class: "error" }, t("failed", { cause, time: when(failedAt), count: failures })),
  ];
}
