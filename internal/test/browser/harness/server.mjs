// The built binary on a temporary folder, and people who call its API.

import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { binary } from "./parts.mjs";
import { freePort } from "./proxy.mjs";

export const PASSWORD = "a postcard from the coast";

export class Server {
  data = mkdtempSync(join(tmpdir(), "hagaki-data-"));
  /** Everything printed so far, a line each. */
  output = [];
  #child;

  /** `flags` follow `hagaki serve`. */
  constructor(flags) {
    this.flags = flags;
  }

  /** The server's own address, which no proxy's faults affect. */
  get url() {
    return `http://127.0.0.1:${this.port}/`;
  }

  /** Starts the server, or starts it again on the same folder and port. */
  async start() {
    this.port ??= await freePort();
    const place = ["--listen", `127.0.0.1:${this.port}`, "--data", this.data];
    const child = (this.#child = spawn(binary(), ["serve", ...place, ...this.flags]));
    await new Promise((resolve, reject) => {
      child.on("close", () => reject(new Error(`hagaki stopped:\n${this.output.join("\n")}`)));
      for (const input of [child.stdout, child.stderr]) {
        createInterface({ input }).on("line", (line) => {
          this.output.push(line);
          if (line.includes("is listening at")) resolve();
        });
      }
    });
  }

  async stop(signal = "SIGKILL") {
    if (this.#child?.kill(signal)) await once(this.#child, "exit");
  }

  async remove() {
    await this.stop();
    rmSync(this.data, { recursive: true, force: true });
  }

  /** Makes an account, and signs it in on a device that only calls the API. */
  async person(username, { displayName, admin } = {}) {
    const add = ["user", "add", username, "--password-stdin", "--data", this.data];
    execFileSync(binary(), admin ? [...add, "--admin"] : add, { input: PASSWORD });
    const person = await new Person(this, username).signIn();
    if (displayName) await person.call("PATCH", "/me", { displayName });
    return person;
  }
}

export class Person {
  constructor(server, actorId) {
    this.server = server;
    this.actorId = actorId;
  }

  async signIn() {
    const credentials = { username: this.actorId, password: PASSWORD };
    return Object.assign(this, await this.call("POST", "/sessions", credentials));
  }

  /** Calls a path under /api/v1 with JSON or a Buffer, and throws on a refusal. */
  async call(method, path, body) {
    const headers = { "Content-Type": "application/json" };
    if (this.token) headers.Authorization = `Bearer ${this.token}`;
    const response = await fetch(`${this.server.url}api/v1${path}`, {
      method,
      headers,
      body: Buffer.isBuffer(body) ? body : JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return text ? JSON.parse(text) : undefined;
  }

  createRoom(name, ...others) {
    return this.call("POST", "/rooms", { name, members: others.map((other) => other.actorId) });
  }

  /** Uploads a file, or a Buffer, and gives its reference. */
  async upload(file) {
    const bytes = Buffer.isBuffer(file) ? file : readFileSync(file);
    return (await this.call("POST", "/media", bytes)).ref;
  }

  /** Sends a command, and gives its ack. */
  command(room, command) {
    const body = { clientMessageId: randomUUID(), ...command };
    return this.call("POST", `/rooms/${room.roomId}/events`, body);
  }

  send(room, text, fields) {
    return this.command(room, { type: "send", text, ...fields });
  }

  /** The room's newest messages, oldest first. */
  async messages(room) {
    const { messages } = await this.call("GET", `/rooms/${room.roomId}/messages?limit=200`);
    return messages.filter((event) => event.type === "message");
  }
}
