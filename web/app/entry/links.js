// Making, listing and withdrawing invitations: a room's, and for administrators the server's.

import { isolate, locale } from "../i18n/index.js";
import { api, path } from "../net/http.js";
import { confirmed, entries, entry, fetched, hint, section, select, when } from "../settings/controls.js";
import { field, form, h, openDialog } from "../ui/dom.js";
import { t } from "./links.strings.js";
import "./reasons.js";
import { shareLink } from "./share.js";

export { styles } from "../settings/styles.js";

/** @typedef {import("../state/store.js").Store} Store */
/**
 * @typedef {object} Invitation
 * @property {string} invitationId
 * @property {string} label
 * @property {boolean} admin
 * @property {number} uses
 * @property {number} used
 * @property {boolean} toRoom
 * @property {boolean} newcomers
 * @property {string} createdBy
 * @property {string} createdAt
 * @property {string} expiresAt
 */

const DAY_SECONDS = 86_400;
const MAX_USES = 1000;

/**
 * The form that makes an invitation, above the list of open ones.
 * @param {Store} store
 * @param {string} [roomId]
 */
export function invitationsView(store, roomId) {
  const calls = roomId ? path`/rooms/${roomId}/invitations` : "/admin/invitations";
  return fetched(async (redraw) => {
    /** @type {{invitations: Invitation[], newcomers?: boolean}} */
    const { invitations, newcomers } = await api.get(calls);
    /** @param {object} terms */
    async function create(terms) {
      const { url } = await api.post(calls, terms);
      await redraw();
      shareLink({ title: t("created"), label: t("invitationLink"), url, note: t("once") });
    }
    const lines = invitations.map((invitation) => {
      const withdraw = () => api.delete(calls + path`/${invitation.invitationId}`).then(redraw);
      return entry(describe(invitation, store, roomId), confirmed(t("withdraw"), t("question"), withdraw));
    });
    return [
      hint(t(!roomId ? "aboutServer" : newcomers ? "aboutAnyone" : "aboutAccounts")),
      termsForm(Boolean(roomId), create),
      section(t("open"), entries(lines, t("none"))),
    ];
  });
}

/**
 * @param {boolean} toRoom
 * @param {(terms: object) => Promise<void>} create
 */
function termsForm(toRoom, create) {
  const days = new Intl.NumberFormat(locale, { style: "unit", unit: "day", unitDisplay: "long" });
  const label = h("input", { maxlength: 100, autocomplete: "off", dir: "auto" });
  const uses = h("input", { type: "number", required: true, min: 1, max: MAX_USES, value: toRoom ? 10 : 1 });
  const lifetime = select(
    [1, 7, 30, 90].map((count) => [String(count), days.format(count)]),
    "7",
  );
  const role = select(Object.entries({ member: t("member"), admin: t("admin") }), "member");
  role.onchange = () => {
    uses.disabled = role.value === "admin";
    if (uses.disabled) uses.value = "1";
  };
  const submit = () =>
    create({
      label: label.value,
      uses: uses.valueAsNumber,
      expiresInSeconds: Number(lifetime.value) * DAY_SECONDS,
      admin: toRoom ? undefined : role.value === "admin",
    });
  const fields = [
    field(t("label"), label),
    !toRoom && field(t("role"), role),
    field(t("uses"), uses),
    field(t("validFor"), lifetime),
  ];
  return form(t("create"), submit, h("div", { class: "pair" }, fields));
}

/**
 * @param {Invitation} invitation
 * @param {Store} store
 * @param {string} [roomId] the room whose list this is
 */
function describe({ invitationId, label, admin, uses, used, toRoom, newcomers, ...made }, store, roomId) {
  return {
    // The end of an ID is random, and tells apart two that were made together.
    title: label || t("unlabelled", { mark: invitationId.slice(-4).toUpperCase() }),
    tags: [admin && t("admin"), toRoom && !roomId && t("toRoom"), !newcomers && t("accountsOnly")],
    detail: [
      hint(t("usage", { used, uses, time: when(made.expiresAt) })),
      hint(t("made", { name: isolate(store.nameOf(made.createdBy)), time: when(made.createdAt) })),
    ],
  };
}

/**
 * @param {Store} store
 * @param {string} roomId
 */
export function openRoomInvitations(store, roomId) {
  const title = () => t("inviteTo", { room: isolate(store.room(roomId)?.name ?? "") });
  openDialog({ title, while: () => store.room(roomId)?.role === "owner" }, invitationsView(store, roomId));
}
