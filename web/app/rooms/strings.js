import { translator } from "../i18n/index.js";

export const t = translator({
  en: { bot: "bot", disabled: "account disabled", deletedAccount: "account deleted" },
  ja: { bot: "ボット", disabled: "無効なアカウント", deletedAccount: "削除されたアカウント" },
  ru: { bot: "бот", disabled: "учётная запись отключена", deletedAccount: "учётная запись удалена" },
});
