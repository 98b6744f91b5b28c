// The server's people, and the pictures of people and rooms.

import { batched } from "./channel.js";
import { ObservableMap, observable } from "./observe.js";

/** @typedef {import("../net/types.js").Person} Person */
/** @typedef {{people: Record<string, string>, rooms: Record<string, string>}} Pictures references, by ID */

export class Directory {
  /** @type {Person[]} */
  people = [];
  /** @type {Pictures} */
  pictures = { people: {}, rooms: {} };

  /** @type {ObservableMap<string, Person>} */
  #byId = new ObservableMap();
  #requests = 0;
  #taken = 0;
  #get;

  /** @param {typeof import("../net/http.js").api.get} get */
  constructor(get) {
    this.#get = get;
    observable(this);
  }

  snapshot() {
    return { people: this.people, pictures: this.pictures };
  }

  /** @param {Partial<ReturnType<Directory["snapshot"]>>} snapshot */
  restore({ people = this.people, pictures = this.pictures }) {
    Object.assign(this, { people, pictures });
    this.#byId.replace(people.map((person) => [person.actorId, person]));
  }

  /** @param {string} actorId */
  person(actorId) {
    return this.#byId.get(actorId);
  }

  /** Until this succeeds, people go by their usernames. */
  async reload() {
    const request = ++this.#requests;
    const listed = await this.#get("/people").catch(() => undefined);
    if (!listed || request < this.#taken) return;
    this.#taken = request;
    this.restore({ people: listed.people });
  }

  reloadSoon = batched(() => void this.reload(), 100);
}
