// A lock screen filled by the server's what-if call, so that it shows what would really be sent.

import { errorText } from "../../i18n/common.js";
import { locale } from "../../i18n/index.js";
import { api } from "../../net/http.js";
import { fill, h } from "../../ui/dom.js";
import { verdict } from "./levels.js";
import { lockScreen } from "./lockscreen.js";
import { t } from "./strings.js";

// The call names a picture that no message holds.
const SAMPLE_PICTURE = new URL("sample.svg", import.meta.url).href;

/**
 * @param {import("../../net/types.js").Room} [room] whose limits apply too
 */
export function whatIf(room) {
  const screen = lockScreen();
  const caption = h("p", { class: "hint", role: "status" });
  const question = { roomId: room?.roomId, locale, image: true };
  let latest = 0;

  /** Asks again under the settings as they are now saved. */
  async function refresh() {
    const turn = ++latest;
    try {
      const answer = await api.post("/notifications/what-if", question);
      if (turn !== latest) return;
      const note = answer.payload?.notification;
      screen.show(note ? [{ ...note, image: note.image && SAMPLE_PICTURE }] : []);
      fill(caption, verdict(answer), note && answer.skip && h("strong", null, t(answer.skip)));
    } catch (error) {
      if (turn === latest) caption.textContent = errorText(error);
    }
  }

  /**
   * Lays the screen out beside the controls that change it.
   * @param {...import("../../ui/dom.js").Children} controls
   */
  function beside(...controls) {
    return h(
      "div",
      { class: "what-if" },
      h("div", { class: "stack" }, ...controls),
      h("div", { class: "what-if-screen" }, screen.element, caption),
    );
  }

  refresh();
  return { refresh, beside };
}
