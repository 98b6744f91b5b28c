// Whoever is signed in to this browser when a link is opened in it, as on a family's tablet.

import { isolate } from "../i18n/index.js";
import { ApiError, api, root } from "../net/http.js";
import { stopPush } from "../push/index.js";
import { forgetAccount, rememberAccount, rememberedAccount } from "../state/account.js";
import { Session, findSession } from "../state/session.js";
import { h } from "../ui/dom.js";
import { otherWay, showCard } from "./card.js";
import { t } from "./strings.js";

/** @typedef {import("../net/types.js").Me} Me */

/** @param {Session} session one that has ended on the server */
async function clearUp(session) {
  await Promise.allSettled([session.close(), stopPush()]);
  forgetAccount();
}

/**
 * Asks the server, and clears up after a remembered account whose session has ended meanwhile.
 * @returns {Promise<Me | null>}
 */
export async function findOccupant() {
  const remembered = rememberedAccount();
  if (!remembered) return findSession();
  /** @type {Me | null} */
  const me = await api.get("/me").catch((error) => {
    if (error instanceof ApiError && error.code === "unauthenticated") return null;
    throw error;
  });
  if (me?.actorId !== remembered.actorId) await clearUp(new Session(remembered));
  if (me) rememberAccount(me);
  return me;
}

/**
 * Offers to sign the occupant out, as Settings would, and then opens the link again.
 * @param {Me} me
 * @param {() => string} title
 * @param {(name: string) => HTMLElement} [asThemselves] a way to use the link without signing out
 */
export async function askOccupant(me, title, asThemselves) {
  const session = await Session.open(me);
  const unsent = await session.hasUnsent();
  const name = isolate(me.displayName);
  async function signOut() {
    await session.signOut();
    await clearUp(session);
    location.reload();
  }
  showCard(() => [
    title(),
    h("p", null, t("occupied", { name })),
    asThemselves?.(name),
    otherWay(t("makeWay"), signOut),
    h("p", { class: unsent ? "error" : "hint" }, t(unsent ? "makeWayUnsent" : "makeWayHint", { name })),
    h("a", { href: root }, t("stay", { name })),
  ]);
}
