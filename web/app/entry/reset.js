// A reset link's page, on which its owner chooses a new password.

import { isolate } from "../i18n/index.js";
import { ApiError, api } from "../net/http.js";
import { earlierDevice } from "../state/account.js";
import { form, h } from "../ui/dom.js";
import { newPasswordField, passwordInput, showCard, showDeadEnd } from "./card.js";
import { enter, proceed, refusedFor } from "./enter.js";
import { askOccupant } from "./occupant.js";
import { t } from "./strings.js";

/**
 * @param {string} reset
 * @param {import("../net/types.js").Me | null} me
 */
export async function showReset(reset, me) {
  /** @type {{actorId: string, displayName: string}} */
  let owner;
  try {
    owner = await api.post("/resets/check", { reset });
  } catch (error) {
    if (!refusedFor(error, "link_spent")) throw error;
    return showDeadEnd(() => [t("linkSpent"), t("linkSpentHint")]);
  }
  const username = owner.actorId;
  const title = () => t("resetFor", { name: isolate(owner.displayName) });
  if (me && me.actorId !== username) return askOccupant(me, title);

  const password = passwordInput("new-password");
  // It tells a password manager whose password this is.
  const whose = h("input", { hidden: true, autocomplete: "username", value: username });
  let mayBeSet = false;
  async function submit() {
    const body = { password: password.value, deviceId: earlierDevice(username) };
    await enter("/resets", { reset, ...body }).catch((error) => {
      if (mayBeSet && refusedFor(error, "link_spent")) return enter("/sessions", { username, ...body });
      mayBeSet ||= error instanceof ApiError && error.retryable;
      throw error;
    });
    proceed();
  }
  showCard(
    () => [
      title(),
      h("p", null, t("resetHint", { username: isolate(username) })),
      form(t("setPassword"), submit, whose, newPasswordField(t("newPassword"), password)),
    ],
    password,
  );
}
