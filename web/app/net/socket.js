// The one socket of a page, kept alive for as long as the session lasts.

import { Channel } from "../state/channel.js";
import { observable } from "../state/observe.js";
import { ApiError, root } from "./http.js";

/** @typedef {{type: string, roomId?: string, clientMessageId?: string, [field: string]: any}} Frame */
/** @typedef {"connecting" | "online" | "offline" | "ended"} State */

const QUIET = 20_000; // silence that prompts a ping
const ANSWER = 10_000; // time allowed to connect, or to answer a ping
const ACK = 30_000;

/**
 * How long to wait after `failures` in a row. The jitter keeps a restarted server from meeting
 * every client at once.
 * @param {number} failures
 */
export function backoff(failures) {
  return Math.min(500 * 2 ** failures, 20_000) * (0.5 + Math.random() / 2);
}

function dial() {
  return new WebSocket(new URL("chat", root).href.replace(/^http/, "ws"));
}

export class Connection {
  /** @type {State} */
  state = "connecting";
  changed = new Channel();
  /** @type {Channel<Frame>} */
  frames = new Channel();

  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {Map<string | undefined, (answer: Frame | undefined) => void>} */
  #requests = new Map();
  #failures = 0;
  #pinged = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #admit;
  #dial;

  /**
   * @param {() => Promise<unknown>} admit runs on each new socket once it is known to have a
   *   session. No command is sent until it resolves; if it rejects, the socket is dropped.
   * @param {() => WebSocket} [open]
   */
  constructor(admit, open = dial) {
    this.#admit = admit;
    this.#dial = open;
    observable(this);
  }

  /** Connects now, or checks the connection, without waiting for a timer. */
  wake() {
    if (this.state === "ended") return;
    if (!this.#socket) this.#connect();
    else if (this.state === "online" && !this.#pinged) this.#ping();
  }

  /** Closes for good, and tells no listener. */
  stop() {
    this.state = "ended";
    this.#release();
  }

  /**
   * Sends a command that is not worth keeping while offline.
   * @param {Frame} command
   */
  send(command) {
    if (this.state === "online") this.#write(command);
  }

  /**
   * Sends a keyed command, and gives its ack. After a retryable ApiError the outcome is unknown.
   * @param {Frame} command
   * @returns {Promise<Frame>}
   */
  async request(command) {
    if (this.state !== "online") throw new ApiError("offline", "", true);
    const overdue = setTimeout(() => this.#drop("offline"), ACK);
    /** @type {Frame | undefined} */
    const answer = await new Promise((resolve) => {
      this.#requests.set(command.clientMessageId, resolve);
      this.#write(command);
    });
    clearTimeout(overdue);
    this.#requests.delete(command.clientMessageId);
    if (!answer) throw new ApiError("offline", "", true);
    if (answer.type === "error") throw ApiError.from({ ...answer, code: answer.code });
    return answer;
  }

  /** @param {Frame} command */
  #write(command) {
    // Half a surrogate pair, from a cut emoji, is not text that a server could store.
    const whole = (/** @type {string} */ _, /** @type {unknown} */ value) =>
      typeof value === "string" ? value.toWellFormed() : value;
    this.#socket?.send(JSON.stringify({ version: 1, ...command }, whole));
  }

  #connect() {
    const socket = (this.#socket = this.#dial());
    socket.onopen = () => this.#ping();
    socket.onmessage = (event) => this.#receive(socket, JSON.parse(event.data));
    socket.onclose = ({ code }) => this.#drop(code === 1000 || code === 1008 ? "ended" : "offline");
    this.#after(ANSWER, () => this.#drop("offline"));
  }

  #ping() {
    this.#pinged = true;
    this.#write({ type: "ping" });
    this.#after(ANSWER, () => this.#drop("offline"));
  }

  /**
   * @param {WebSocket} socket
   * @param {Frame} frame
   */
  #receive(socket, frame) {
    this.#pinged = false;
    this.#after(QUIET, () => this.#ping());
    if (frame.type === "ack" || (frame.type === "error" && frame.clientMessageId)) {
      this.#requests.get(frame.clientMessageId)?.(frame);
    } else if (this.state === "online") {
      if (frame.type === "joined" || frame.type === "pong") this.#failures = 0;
      this.frames.emit(frame);
    } else if (frame.type === "pong") {
      this.#admit().then(
        () => this.#socket === socket && this.#enter("online"),
        () => this.#socket === socket && this.#drop("offline"),
      );
    }
  }

  /** @param {State} state */
  #drop(state) {
    this.#release();
    if (state === "offline") this.#after(backoff(this.#failures++), () => this.#connect());
    this.#enter(state);
  }

  // A dead connection can take minutes to report that it closed, so nothing waits for that.
  #release() {
    clearTimeout(this.#timer);
    const socket = this.#socket;
    this.#socket = undefined;
    if (socket) socket.onopen = socket.onmessage = socket.onclose = null;
    socket?.close();
    for (const answer of this.#requests.values()) answer(undefined);
  }

  /** @param {State} state */
  #enter(state) {
    if (state === this.state) return;
    this.state = state;
    this.changed.emit();
  }

  /**
   * @param {number} delay
   * @param {() => void} run
   */
  #after(delay, run) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(run, delay);
  }
}
