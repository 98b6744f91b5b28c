// Search within one's own rooms. While there is a query, its results stand in for the room list.

import { highlight } from "../conversation/text.js";
import { errorText } from "../i18n/common.js";
import { api, path } from "../net/http.js";
import { button, fill, h, icon } from "../ui/dom.js";
import { composing } from "../ui/input.js";
import { brief } from "../ui/time.js";
import { t } from "./strings.js";

const TYPING_PAUSE = 250;

export class Search {
  #app;
  #input = h("input", { type: "search", dir: "auto", placeholder: t("search"), "aria-label": t("search") });
  #list = h("ul");
  #status = h("p", { class: "hint", role: "status" });
  #more = h("div");
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;

  /** @param {import("./app.js").App} app */
  constructor(app) {
    this.#app = app;
    this.field = h("div", { class: "search", role: "search" }, icon("search"), this.#input);
    this.results = h("div", { class: "results", hidden: true }, this.#status, this.#list, this.#more);
    this.#input.addEventListener("input", () => {
      this.results.hidden = !this.active;
      app.redraw();
      clearTimeout(this.#timer);
      if (this.active) this.#timer = setTimeout(() => this.#find(this.#query), TYPING_PAUSE);
      else for (const part of [this.#list, this.#status, this.#more]) fill(part);
    });
    this.#input.addEventListener("keydown", (event) => {
      if (composing(event) || !this.active) return;
      if (event.key === "Enter") void this.#find(this.#query);
      if (event.key === "ArrowDown") this.#list.querySelector("a")?.focus();
    });
  }

  get #query() {
    return this.#input.value.trim();
  }

  get active() {
    return this.#query !== "";
  }

  focus() {
    this.#input.focus();
    this.#input.select();
  }

  /**
   * @param {string} query
   * @param {string} [before] where the last page ended
   */
  async #find(query, before) {
    fill(this.#more);
    const answer = await api.get("/search", { q: query, before, limit: 30 }).catch((error) => ({ error }));
    if (query !== this.#query) return;
    if (!before) fill(this.#list);
    if (answer.error) return fill(this.#status, errorText(answer.error));
    const lines = answer.messages.map((/** @type {import("../net/types.js").RoomEvent} */ message) =>
      this.#line(message, query),
    );
    this.#list.append(...lines);
    if (before) lines[0]?.querySelector("a").focus();
    const count = this.#list.children.length;
    fill(this.#status, count === 0 ? t("nothingFound") : t(answer.next ? "foundSoFar" : "found", { count }));
    if (answer.indexing) this.#status.append(" ", t("indexing"));
    fill(this.#more, answer.next && button(t("more"), () => this.#find(query, answer.next), "small"));
  }

  /**
   * @param {import("../net/types.js").RoomEvent} message
   * @param {string} query
   */
  #line({ roomId, seq, actorId, time, text = "" }, query) {
    const { store } = this.#app;
    const onclick = (/** @type {MouseEvent} */ event) => {
      event.preventDefault();
      this.#app.open(roomId, seq);
    };
    const parts = highlight(text, query).map(({ text, found }) => (found ? h("mark", null, text) : text));
    const link = h(
      "a",
      { class: "result", href: path`rooms/${roomId}`, onclick },
      h(
        "span",
        { class: "clip" },
        h("bdi", { class: "room-name" }, store.nameOf(actorId)),
        " · ",
        h("bdi", null, store.room(roomId)?.name),
      ),
      h("span", { class: "room-time" }, brief(time)),
      h("span", { class: "result-text", dir: "auto" }, parts),
    );
    return h("li", null, link);
  }
}
