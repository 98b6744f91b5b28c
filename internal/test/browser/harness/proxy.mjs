// A loopback TCP proxy between the browser and the server, which can be made to fail.

import { once } from "node:events";
import { connect, createServer } from "node:net";

/** Starts a net or http server on a loopback port, and gives the port. */
export async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

export async function freePort() {
  const server = createServer();
  const port = await listen(server);
  await once(server.close(), "close");
  return port;
}

export class Proxy {
  #links = new Set();
  #refusing = false;
  #trap;
  #server = createServer((near) => this.#link(near));

  /** `target` gives the server's port, which may be chosen after the proxy's. */
  async start(target) {
    this.target = target;
    this.port = await listen(this.#server);
    return this;
  }

  #link(near) {
    if (this.#refusing) return near.destroy();
    const far = connect(this.target(), "127.0.0.1");
    const link = { near, far, silent: false };
    this.#links.add(link);
    near.on("data", (chunk) => link.silent || far.write(chunk));
    far.on("data", (chunk) => {
      link.upgraded ||= chunk.includes("101 Switching Protocols");
      if (this.#trap && chunk.includes(this.#trap.text)) this.#trap.spring();
      else if (!link.silent) near.write(chunk);
    });
    near.on("error", () => {}).on("close", () => (far.destroy(), this.#links.delete(link)));
    far.on("error", () => {}).on("close", () => link.silent || near.end());
  }

  /** Cuts every open connection. New ones still get through. */
  cut() {
    for (const { near } of this.#links) near.destroy();
  }

  /** Cuts every connection, and refuses new ones until `up`. */
  down() {
    this.#refusing = true;
    this.cut();
  }

  up() {
    this.#refusing = false;
  }

  /** Leaves the open WebSockets open, but lets nothing through them. */
  silence() {
    for (const link of this.#links) link.silent = link.upgraded;
  }

  /** Goes down in place of passing on the first answer that holds `text`, and then resolves. */
  downBefore(text) {
    return new Promise((resolve) => {
      const spring = () => {
        this.#trap = undefined;
        this.down();
        resolve();
      };
      this.#trap = { text, spring };
    });
  }

  async close() {
    this.down();
    await once(this.#server.close(), "close");
  }
}
