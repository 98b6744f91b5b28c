// Chooses the screen for a link that lets someone in.

import { errorText } from "../i18n/common.js";
import { followOtherTabs } from "../state/account.js";
import { form, h } from "../ui/dom.js";
import { showCard } from "./card.js";
import { showDeviceCode } from "./device.js";
import { showInvitation } from "./invitation.js";
import { findOccupant } from "./occupant.js";
import { finishVisit } from "./provider.js";
import { showReset } from "./reset.js";
import { t } from "./strings.js";

const SCREENS = { invite: showInvitation, reset: showReset, device: showDeviceCode };

export async function arrive() {
  if (new URLSearchParams(location.search).has("state")) return finishVisit().catch(showFailedVisit);
  // A messenger may take the punctuation after a link for part of it.
  const [, kind, token] = /^#(\w+)=(\w*)/.exec(location.hash) ?? [];
  const me = await findOccupant();
  followOtherTabs(me?.actorId);
  await SCREENS[/** @type {keyof typeof SCREENS} */ (kind)](token, me);
}

/** @param {unknown} error */
function showFailedVisit(error) {
  const back = async () => location.reload();
  showCard(() => [t("visitFailed"), form(t("back"), back, h("p", null, errorText(error)))]);
}
