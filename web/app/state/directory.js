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
  /** Answers may cross, so requests are numbered, and each list remembers the last that it took. */
  #requests = 0;
  #taken = { "/people": 0, "/pictures": 0 };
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
    await Promise.all([this.#read("/people", ({ people }) => this.restore({ people })), this.reloadPictures()]);
  }

  reloadPictures() {
    return this.#read("/pictures", (pictures) => (this.pictures = pictures));
  }

  reloadSoon = batched(() => void this.reload(), 100);
  reloadPicturesSoon = batched(() => void this.reloadPictures(), 1000);

  /**
   * @param {"/people" | "/pictures"} list
   * @param {(answer: any) => unknown} take
   */
  async #read(list, take) {
    const request = ++this.#requests;
    const answer = await this.#get(list).catch(() => undefined);
    if (!answer || request < this.#taken[list]) return;
    this.#taken[list] = request;
    take(answer);
  }
}
