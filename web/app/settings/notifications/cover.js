// Whether this device rings together with the others, on a server that sends cover pushes.

import { changeDevice, ringing } from "../../push/device.js";
import { pick, untracked } from "../../state/observe.js";
import { h } from "../../ui/dom.js";
import { live } from "../../ui/live.js";
import { hint, section, toggle } from "../controls.js";
import { t } from "./strings.js";

const DAY_SECONDS = 86_400;

export function cover() {
  if (!ringing.device?.cover) return null;
  const control = live(h("div"), () => {
    if (pick(() => ringing.device?.push?.type !== "webpush")) return hint(t("coverNeedsPush"));
    const on = untracked(() => Boolean(ringing.device?.cover?.covered));
    return toggle({ label: t("coverSwitch"), hint: t("coverHint"), on }, (cover) => changeDevice({ cover }));
  });
  return section(t("cover"), live(h("div", { role: "status" }), standing), control);
}

function standing() {
  const status = pick(() => ringing.device?.cover);
  if (!status) return null;
  const { covered, among, pushesPerDay, slotSeconds } = status;
  const cost = { count: pushesPerDay, most: Math.ceil(DAY_SECONDS / slotSeconds), seconds: slotSeconds };
  const words = !covered ? "uncovered" : among > 1 ? "covered" : "alone";
  return [h("p", null, t(words, { count: among })), hint(t("coverCost", cost))];
}
