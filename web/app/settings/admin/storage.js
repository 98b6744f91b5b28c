// How much the photos take up, and whose they are.

import { locale, translator } from "../../i18n/index.js";
import { api } from "../../net/http.js";
import { h } from "../../ui/dom.js";
import { entries, entry, fetched, hint } from "../controls.js";
import { accounts, describe } from "./people.js";

/** @typedef {{bytes: number, images: number}} Use */

const t = translator({
  en: {
    use: { one: "{size} in {count} photo", other: "{size} in {count} photos" },
    quota: "Each person may store {size}.",
    noQuota: "There is no limit for each person.",
    none: "Nobody has sent a photo yet.",
  },
  ja: {
    use: "写真 {count} 枚、{size}",
    quota: "1 人あたり {size} まで保存できます。",
    noQuota: "1 人あたりの上限はありません。",
    none: "まだ写真は送られていません。",
  },
  ru: {
    use: "{count} фото, {size}",
    quota: "Каждый может хранить до {size}.",
    noQuota: "Ограничения на человека нет.",
    none: "Фотографий пока никто не отправлял.",
  },
});

const UNITS = ["kilobyte", "megabyte", "gigabyte", "terabyte"];

/** @param {number} bytes */
function size(bytes) {
  const step = Math.max(
    0,
    UNITS.findLastIndex((_, i) => bytes >= 1000 ** (i + 1)),
  );
  const format = { style: "unit", unit: UNITS[step], maximumFractionDigits: 1 };
  return (bytes / 1000 ** (step + 1)).toLocaleString(locale, /** @type {object} */ (format));
}

/** @param {Use} use */
const summary = ({ bytes, images }) => t("use", { size: size(bytes), count: images });

export function storagePage() {
  return fetched(async () => {
    /** @type {Use & {quota: number, people: (Use & {actorId: string})[]}} */
    const storage = await api.get("/admin/storage");
    const byId = new Map((await accounts()).map((account) => [account.actorId, account]));
    const { quota } = storage;
    const lines = storage.people.map((use) => {
      const account = byId.get(use.actorId);
      const share = h("progress", { value: use.bytes, max: quota || storage.bytes, "aria-hidden": "true" });
      const who = account ? describe(account) : { title: use.actorId };
      return entry({ ...who, detail: [hint(summary(use)), share] });
    });
    return [
      h("p", { class: "storage-total" }, summary(storage)),
      hint(quota ? t("quota", { size: size(quota) }) : t("noQuota")),
      entries(lines, t("none")),
    ];
  });
}
