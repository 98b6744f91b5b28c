// The demo's panel, which stands beside the app in the app's own page.

import { locale } from "../../../../web/app/i18n/index.js";
import { api, root } from "../../../../web/app/net/http.js";
import { toggle } from "../../../../web/app/settings/controls.js";
import { LEVELS, levelPicker } from "../../../../web/app/settings/notifications/levels.js";
import { lockScreen } from "../../../../web/app/settings/notifications/lockscreen.js";
import { button, fill, h, icon, iconButton, report } from "../../../../web/app/ui/dom.js";
import { go } from "../../../../web/app/ui/history.js";
import { t } from "./strings.js";

/**
 * @typedef {object} State
 * @property {import("../../../../web/app/settings/notifications/levels.js").Level} level
 * @property {import("../../../../web/app/push/payload.js").Note[] | null} notes
 * @property {string} firstRoom
 * @property {boolean} signedOut
 * @property {"idle" | "armed" | "cut" | "repeated"} stage
 * @property {number} requests
 * @property {number} events
 * @property {number} notifications
 */

const COUNTERS = /** @type {const} */ (["requests", "events", "notifications"]);

/** @type {(route: string, body: object) => Promise<unknown>} climbs out of /api/v1 to /demo */
const post = (route, body) => api.post(`/../../demo/${route}`, body);

function answerForm() {
  const text = h("input", { "aria-label": t("answer"), placeholder: t("answer"), required: true, dir: "auto" });
  /** @param {boolean} photo */
  async function answer(photo) {
    const typed = text.value;
    text.value = "";
    await post("answer", { text: typed, photo }).catch((error) => {
      text.value ||= typed;
      report(error);
    });
  }
  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    void answer(false);
  }
  const photo = iconButton("image", t("photo"), () => answer(true));
  const submit = h("button", { class: "icon-button", "aria-label": t("submit"), title: t("submit") }, icon("send"));
  return h("form", { class: "demo-answer row", onsubmit }, text, photo, submit);
}

/** Where the phone does not fit beside the app, this takes turns between them. */
function viewSwitch() {
  const control = button(
    t("show"),
    () => (control.textContent = t(document.body.classList.toggle("demo-phone") ? "hide" : "show")),
    "small primary demo-switch",
  );
  return control;
}

/**
 * Builds the panel, and gives the function that keeps it current.
 * @param {State} first
 */
function mount(first) {
  const screen = lockScreen();
  screen.element.append(answerForm());
  const picker = levelPicker(t("level"), first.level, (level) => post("phone", { level }));
  const setting = { label: t("lose"), hint: t("idle"), on: first.stage === "armed" };
  const lose = toggle(setting, (on) => post("lose-ack", { on }));
  const [loseInput] = lose.querySelectorAll("input");
  const [story] = lose.querySelectorAll(".hint");
  story.ariaLive = "polite";
  const counters = h("ul", { class: "demo-counters" });
  const about = h("p", { class: "hint" });
  const badge = h("span", { class: "demo-badge" }, t("badge"));
  const header = h("header", { class: "row" }, badge, h("h2", { class: "grow clip" }, t("title")), viewSwitch());
  const experiment = h("div", { class: "demo-experiment" }, lose, counters);
  const content = h("div", { class: "demo-content" }, about, screen.element, picker, experiment);
  document.body.append(h("aside", { class: "demo", "aria-label": t("title") }, header, content));
  setInterval(screen.tick, 5000);

  /** @type {Partial<State>} */
  let shown = {};
  return (/** @type {State} */ state) => {
    about.textContent = t(state.signedOut ? "signedOut" : "about");
    // Only what changed is drawn, so that a control is not moved under the hand that is changing it.
    if (JSON.stringify(state.notes) !== JSON.stringify(shown.notes)) screen.show(state.notes ?? []);
    if (state.level !== shown.level) picker.querySelectorAll("input")[LEVELS.indexOf(state.level)].checked = true;
    if (state.stage !== shown.stage) {
      loseInput.checked = state.stage === "armed";
      story.textContent = t(state.stage);
    }
    fill(
      counters,
      COUNTERS.map((name) => h("li", null, h("b", null, `${state[name]}`), " ", t(name, { count: state[name] }))),
    );
    shown = state;
  };
}

// A first visit opens the sample conversation rather than the list.
const room = document.querySelector("meta[name=demo-room]")?.getAttribute("content");
if (room && !location.hash && sessionStorage.getItem("demo-room") !== room) {
  sessionStorage.setItem("demo-room", room);
  go(`rooms/${room}`, { replace: true });
}

/** @type {ReturnType<typeof mount> | undefined} */
let show;
new EventSource(new URL("demo/state", root)).onmessage = ({ data }) => {
  /** @type {State} */
  const state = JSON.parse(data);
  // The demo was run again, and this page belongs to the run before.
  if (state.firstRoom !== room) return location.reload();
  if (!show && !state.signedOut) post("phone", { locale }).catch(report);
  (show ??= mount(state))(state);
};
