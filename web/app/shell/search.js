// Search within one's own rooms. While there is a query, its results stand in for the room list.

import { byline } from "../conversation/summary.js";
import { excerpt } from "../conversation/text.js";
import { errorText } from "../i18n/common.js";
import { api, path } from "../net/http.js";
import { observable, untracked } from "../state/observe.js";
import { button, h, icon } from "../ui/dom.js";
import { composing } from "../ui/input.js";
import { follow, live, liveList } from "../ui/live.js";
import { brief } from "../ui/time.js";
import { t } from "./strings.js";

/** @typedef {import("../net/types.js").RoomEvent & {matches?: import("../conversation/text.js").Range[]}} Result */
/** @typedef {{messages: Result[], next?: string, indexing?: boolean, error?: unknown}} Answer */

const TYPING_PAUSE = 250;

export class Search {
  query = "";
  /** @type {Answer | undefined} every page so far */
  answer;

  #app;
  #input = h("input", { type: "search", dir: "auto", placeholder: t("search"), "aria-label": t("search") });
  #list = h("ul");
  #requests = 0;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;

  /** @param {import("./app.js").App} app */
  constructor(app) {
    this.#app = app;
    observable(this);
    this.field = h("div", { class: "search", role: "search" }, icon("search"), this.#input);
    this.results = h(
      "div",
      { class: "results" },
      live(h("p", { class: "hint", role: "status" }), () => this.#status()),
      liveList(
        this.#list,
        () => this.#standing(),
        (result) => this.#line(result),
        (result) => result.messageId,
      ),
      live(h("div"), () => this.answer?.next && button(t("more"), () => this.#find(this.answer), "small")),
    );
    follow(this.results, () => {
      this.results.hidden = !this.query;
      app.store.foundIn = [...new Set(this.answer?.messages.map((message) => message.roomId))];
    });
    // What was deleted while the connection was down may not be replayed.
    follow(this.results, () => app.session.connection.state === "online" && untracked(() => this.#find()));
    this.#input.addEventListener("input", () => {
      this.query = this.#input.value.trim();
      this.#requests++;
      clearTimeout(this.#timer);
      if (this.query) this.#timer = setTimeout(() => this.#find(), TYPING_PAUSE);
      else this.answer = undefined;
    });
    this.#input.addEventListener("keydown", (event) => {
      if (composing(event)) return;
      if (event.key === "Enter") void this.#find();
      if (event.key === "ArrowDown") this.#list.querySelector("a")?.focus();
    });
  }

  focus() {
    this.#input.focus();
    this.#input.select();
  }

  /** @param {Answer} [earlier] the pages to add to */
  async #find(earlier) {
    if (!this.query) return;
    const request = ++this.#requests;
    const asked = api.get("/search", { q: this.query, before: earlier?.next, limit: 30 });
    /** @type {Answer} */
    const page = await asked.catch((error) => ({ messages: [], next: earlier?.next, error }));
    if (request !== this.#requests) return;
    const shown = this.#list.children.length;
    this.answer = { ...page, messages: [...(earlier?.messages ?? []), ...page.messages] };
    if (earlier) queueMicrotask(() => this.#list.children[shown]?.querySelector("a")?.focus());
  }

  /**
   * The results as they stand now. An edit moves the words, so its matches no longer hold.
   * @returns {Result[]}
   */
  #standing() {
    return (this.answer?.messages ?? []).flatMap((found) => {
      const now = this.#app.store.current(found);
      return !now || now.deleted ? [] : { ...now, matches: now.text === found.text ? found.matches : [] };
    });
  }

  #status() {
    const { answer } = this;
    if (!answer) return "";
    if (answer.error) return errorText(answer.error);
    const count = this.#standing().length;
    const found = count === 0 ? t("nothingFound") : t(answer.next ? "foundSoFar" : "found", { count });
    return answer.indexing ? `${found} ${t("indexing")}` : found;
  }

  /** @param {() => Result} result */
  #line(result) {
    const { store } = this.#app;
    const { roomId } = result();
    const onclick = (/** @type {MouseEvent} */ event) => {
      event.preventDefault();
      this.#app.open(roomId, result());
    };
    const link = live(h("a", { class: "result", href: path`rooms/${roomId}`, onclick }), () => {
      const { text = "", matches = [] } = result();
      const parts = excerpt(text, matches).map(({ text, found }) => (found ? h("mark", null, text) : text));
      return [
        h(
          "span",
          { class: "result-place" },
          h("bdi", { class: "room-name clip" }, byline(store, result())),
          " · ",
          h("bdi", { class: "clip" }, store.room(roomId)?.name),
        ),
        h("span", { class: "room-time" }, brief(store.author(result()).time)),
        h("span", { class: "result-text", dir: "auto" }, parts),
      ];
    });
    return h("li", null, link);
  }
}
