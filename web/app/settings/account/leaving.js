// Downloading all that one sent, and deleting an account.

import { locale } from "../../i18n/index.js";
import { api, apiURL } from "../../net/http.js";
import { setLeaving } from "../../state/account.js";
import { button, form, h, openDialog } from "../../ui/dom.js";
import { action, hint, section } from "../controls.js";
import { proved } from "./proof.js";
import { t } from "./strings.js";

/** @param {import("../index.js").Context} ctx */
export function leavingView({ session }) {
  async function download() {
    if (!(await proved())) return;
    const tz = Intl.DateTimeFormat().resolvedOptions().timeZone;
    h("a", { href: apiURL("/me/export", { tz, lang: locale }), download: true }).click();
  }
  /** @param {string} messages */
  async function deleteOwn(messages) {
    // The session's end then clears this browser, as signing out does.
    setLeaving(true);
    try {
      await api.delete("/me", { messages });
    } catch (error) {
      if (session.connection.state === "ended") return;
      setLeaving(false);
      throw error;
    }
  }
  const ask = () => askToDelete({ title: t("delete"), text: t("deleteText") }, deleteOwn);
  const buttons = [action(t("download"), download), button(t("delete"), ask, "danger")];
  return section(t("yourData"), hint(t("downloadHint")), h("div", { class: "row wrap" }, buttons));
}

/**
 * @param {{title: string, text: string}} question
 * @param {(messages: string) => Promise<unknown>} remove is given "keep" or "delete"
 */
export function askToDelete({ title, text }, remove) {
  const choices = /** @type {const} */ (["keep", "delete"]).map((value) => {
    const input = h("input", { type: "radio", name: "messages", value, required: true });
    const words = [h("strong", null, t(`${value}Messages`)), h("span", { class: "hint" }, t(`${value}MessagesHint`))];
    return h("label", { class: "row" }, input, h("span", { class: "lines" }, words));
  });
  async function submit() {
    const messages = String(new FormData(content).get("messages"));
    if (!(await proved())) return;
    await remove(messages);
    dialog.close();
  }
  const group = h("fieldset", { class: "levels" }, h("legend", null, t("messages")), choices);
  const content = form(t("deleteForGood"), submit, h("p", null, text), group);
  content.lastElementChild?.classList.replace("primary", "danger");
  const dialog = openDialog({ title }, content);
}
