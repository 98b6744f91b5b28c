// Invitation links, each of which makes one account.

import { locale, translator } from "../../i18n/index.js";
import { api, path } from "../../net/http.js";
import { field, form, h } from "../../ui/dom.js";
import { confirmed, entries, entry, fetched, hint, reveal, section, select, when } from "../controls.js";

const t = translator({
  en: {
    about: "An invitation is a link that makes one account.",
    role: "Role",
    member: "Member",
    admin: "Administrator",
    validFor: "Valid for",
    create: "Create invitation",
    created: "New invitation",
    link: "Invitation link",
    once: "Copy it now: it is not shown again. Whoever opens it first gets the account.",
    open: "Not used yet",
    none: "No invitation is waiting.",
    expires: "Expires {time}",
    withdraw: "Withdraw",
    question: "The link will stop working.",
  },
  ja: {
    about: "招待は、アカウントを 1 つ作成できるリンクです。",
    role: "役割",
    member: "メンバー",
    admin: "管理者",
    validFor: "有効期間",
    create: "招待を作成",
    created: "新しい招待",
    link: "招待リンク",
    once: "再表示できないので、今コピーしてください。最初に使った人がアカウントを作成できます。",
    open: "未使用の招待",
    none: "未使用の招待はありません。",
    expires: "{time} まで有効",
    withdraw: "取り消す",
    question: "このリンクは使えなくなります。",
  },
  ru: {
    about: "Приглашение — это ссылка, по которой создаётся одна учётная запись.",
    role: "Роль",
    member: "Участник",
    admin: "Администратор",
    validFor: "Срок действия",
    create: "Создать приглашение",
    created: "Новое приглашение",
    link: "Ссылка-приглашение",
    once: "Скопируйте её сейчас: больше она не появится. Учётную запись получит тот, кто откроет её первым.",
    open: "Ещё не использованы",
    none: "Действующих приглашений нет.",
    expires: "Действует до {time}",
    withdraw: "Отозвать",
    question: "Ссылка перестанет работать.",
  },
});

const days = new Intl.NumberFormat(locale, { style: "unit", unit: "day", unitDisplay: "long" });
const DAY_SECONDS = 86_400;

export function invitationsPage() {
  return fetched(async (redraw) => {
    /** @type {{invitations: {invitationId: string, admin: boolean, expiresAt: string}[]}} */
    const { invitations } = await api.get("/admin/invitations");
    const role = select(
      [
        ["member", t("member")],
        ["admin", t("admin")],
      ],
      "member",
    );
    const lifetime = select(
      [1, 7, 30].map((count) => [String(count), days.format(count)]),
      "7",
    );
    async function create() {
      const { url } = await api.post("/admin/invitations", {
        admin: role.value === "admin",
        expiresInSeconds: Number(lifetime.value) * DAY_SECONDS,
      });
      await redraw();
      reveal({ title: t("created"), label: t("link"), value: url, note: t("once") });
    }
    const lines = invitations.map(({ invitationId, admin, expiresAt }) =>
      entry(
        { title: t(admin ? "admin" : "member"), detail: hint(t("expires", { time: when(expiresAt) })) },
        confirmed(t("withdraw"), t("question"), () =>
          api.delete(path`/admin/invitations/${invitationId}`).then(redraw),
        ),
      ),
    );
    const choices = h("div", { class: "pair" }, field(t("role"), role), field(t("validFor"), lifetime));
    return [hint(t("about")), form(t("create"), create, choices), section(t("open"), entries(lines, t("none")))];
  });
}
