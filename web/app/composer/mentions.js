// Completes "@" with the room's members.

import { matches, personLine } from "../rooms/people.js";
import { fill, h } from "../ui/dom.js";
import { t } from "./strings.js";

const STARTED = /(?<![\w@])[@＠]([^\s@＠]*)$/;
const MOST = 6;

export class Mentions {
  element = h("ul", { class: "mentions", id: "mentions", role: "listbox", "aria-label": t("mention"), hidden: true });
  /** @type {import("../net/types.js").Member[]} */
  #choices = [];
  #active = 0;
  #input;
  #store;

  /**
   * @param {HTMLTextAreaElement} input
   * @param {import("../conversation/index.js").Conversation} conversation
   */
  constructor(input, conversation) {
    this.#input = input;
    this.#store = conversation.app.store;
    input.setAttribute("aria-autocomplete", "list");
    input.setAttribute("aria-controls", this.element.id);
    input.addEventListener("blur", () => this.close());
    input.addEventListener("input", () => {
      const query = this.#started()?.[1];
      const others = conversation.members.filter((member) => member.actorId !== conversation.app.store.me.actorId);
      // A username that is already whole needs no help, and Enter should send it.
      const open = query !== undefined && !others.some((member) => member.actorId === query);
      this.#show(open ? others.filter((member) => matches(member, query)).slice(0, MOST) : [], 0);
    });
    this.element.addEventListener("mousedown", (event) => event.preventDefault());
  }

  close() {
    this.#show([], 0);
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {boolean} whether the list used the key
   */
  handle(event) {
    const { length } = this.#choices;
    if (length === 0 || !this.#started()) return false;
    const step = { ArrowDown: 1, ArrowUp: length - 1 }[event.key];
    if (step !== undefined) this.#show(this.#choices, (this.#active + step) % length);
    else if (event.key === "Enter" || event.key === "Tab") this.#choose(this.#choices[this.#active].actorId);
    else if (event.key === "Escape") this.close();
    else return false;
    event.preventDefault();
    return true;
  }

  #started() {
    return this.#input.value.slice(0, this.#input.selectionStart).match(STARTED);
  }

  /** @param {string} actorId */
  #choose(actorId) {
    const end = this.#input.selectionStart;
    this.#input.setRangeText(`@${actorId} `, this.#started()?.index ?? end, end, "end");
    this.#input.dispatchEvent(new Event("input"));
  }

  /**
   * @param {import("../net/types.js").Member[]} choices
   * @param {number} active
   */
  #show(choices, active) {
    this.#choices = choices;
    this.#active = active;
    const options = choices.map((member, index) => {
      const props = {
        class: "line",
        role: "option",
        id: `mention-${index}`,
        "aria-selected": String(index === active),
      };
      return h(
        "li",
        { ...props, onclick: () => this.#choose(member.actorId) },
        personLine(this.#store, member.actorId),
      );
    });
    fill(this.element, options);
    this.element.hidden = options.length === 0;
    if (options.length > 0) this.#input.setAttribute("aria-activedescendant", options[active].id);
    else this.#input.removeAttribute("aria-activedescendant");
  }
}
