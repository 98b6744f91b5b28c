// Renaming a line of a list.

import { t as common } from "../i18n/common.js";
import { button, field, form, h, openDialog } from "../ui/dom.js";
import { t } from "./devices.strings.js";

/**
 * @param {string} value the present name
 * @param {(name: string) => Promise<unknown>} save
 */
export function renameButton(value, save) {
  function ask() {
    const name = h("input", { value, required: true, dir: "auto", autocomplete: "off" });
    const submit = () => save(name.value).then(() => dialog.close());
    const dialog = openDialog({ title: t("rename") }, form(common("save"), submit, field(t("name"), name)));
    name.focus();
    name.select();
  }
  return button(t("rename"), ask, "small");
}
