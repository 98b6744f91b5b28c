// The page of a device that has scanned a signed-in one's code, and waits to be confirmed there.

import { isolate } from "../i18n/index.js";
import { ApiError, api } from "../net/http.js";
import { earlierDevice, scope } from "../state/account.js";
import { form, h } from "../ui/dom.js";
import { showCard, showDeadEnd } from "./card.js";
import { deviceName, enter, proceed, refusedFor } from "./enter.js";
import { askOccupant } from "./occupant.js";
import { t } from "./strings.js";

/** @typedef {{claim: string, number: string, actorId: string, displayName: string}} Claim */

const POLL = 1000;

/**
 * @param {string} code
 * @param {import("../net/types.js").Me | null} me
 */
export async function showDeviceCode(code, me) {
  if (me) return askOccupant(me, () => t("addDevice"));
  // A code can be claimed once, and a phone may reload the page while its owner looks at the other device.
  const kept = `${scope}:claim:${code}`;
  try {
    /** @type {Claim} */
    const claim =
      JSON.parse(sessionStorage.getItem(kept) ?? "null") ??
      (await api.post("/device-codes/claim", { code, deviceName: deviceName() }));
    sessionStorage.setItem(kept, JSON.stringify(claim));
    await awaitConfirmation(claim);
    sessionStorage.removeItem(kept);
    // Anyone can send a link to their own account, so the person sees whose this is before using it.
    history.replaceState(null, "", location.pathname);
    const whose = { name: isolate(claim.displayName), username: isolate(claim.actorId) };
    showCard(() => [t("addDevice"), h("p", null, t("added", whose)), form(t("openApp"), async () => proceed())]);
  } catch (error) {
    if (!refusedFor(error, "code_spent")) throw error;
    sessionStorage.removeItem(kept);
    showDeadEnd(() => [t("codeSpent"), t("codeSpentHint")]);
  }
}

/** @param {Claim} claim */
async function awaitConfirmation({ claim, number, actorId, displayName }) {
  showCard(() => [
    t("addDevice"),
    h("p", null, t("confirmThere", { name: isolate(displayName) })),
    h("p", { class: "match-number" }, number),
  ]);
  const collect = () =>
    enter("/device-codes/collect", { claim, deviceId: earlierDevice(actorId) }).catch((error) => {
      if (!(error instanceof ApiError && error.retryable)) throw error;
    });
  while (!(await collect())) await new Promise((resolve) => setTimeout(resolve, POLL));
}
