// How much the attachments take up and whose they are, how full the disk is, and the last backup.

import { warning } from "../../entry/share.js";
import { bytes as size } from "../../i18n/index.js";
import { lastBackup } from "../../moving/backup.js";
import { api } from "../../net/http.js";
import { h } from "../../ui/dom.js";
import { entries, entry, fetched, hint, section } from "../controls.js";
import { accounts, describe } from "./people.js";
import { t } from "./strings.js";

/** @typedef {{bytes: number, images: number}} Use */
/** @typedef {{total: number, free: number, room: number, low: boolean}} Disk */

/** @param {Use} use */
const summary = ({ bytes, images }) => t("use", { size: size(bytes), count: images });

/** @param {import("../index.js").Context} ctx */
export function storagePage({ store }) {
  return fetched(async () => {
    const byId = new Map((await accounts(store)).map((account) => [account.actorId, account]));
    /** @type {Use & {quota: number, unfinished: number, disk?: Disk, people: (Use & {actorId: string})[]}} */
    const storage = await api.get("/admin/storage");
    const { quota, unfinished, disk } = storage;
    const lines = storage.people.map((use) => {
      const account = byId.get(use.actorId);
      const share = h("progress", { value: use.bytes, max: quota || storage.bytes, "aria-hidden": "true" });
      const who = account ? describe(store, account) : { title: use.actorId };
      return entry({ ...who, detail: [hint(summary(use)), share] });
    });
    return [
      h("p", { class: "storage-total" }, summary(storage)),
      unfinished > 0 && hint(t("unfinished", { size: size(unfinished) })),
      disk && diskView(disk),
      lastBackup(),
      section(
        t("byPerson"),
        hint(quota ? t("quota", { size: size(quota) }) : t("noQuota")),
        entries(lines, t("nothingSent")),
      ),
    ];
  });
}

/** @param {Disk} disk */
function diskView({ total, free, room, low }) {
  return section(
    t("disk"),
    low && warning(t(room > 0 ? "diskLow" : "diskFull")),
    h("progress", { class: "disk", value: total - free, max: total, "aria-hidden": "true" }),
    hint(t("diskUse", { free: size(free), total: size(total), room: size(Math.max(room, 0)) })),
  );
}
