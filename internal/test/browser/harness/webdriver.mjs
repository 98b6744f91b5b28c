// WebKit and Firefox as Debian ships them, which Playwright cannot drive.

import { spawn } from "node:child_process";
import { on, once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { eventually } from "./index.mjs";
import { program } from "./parts.mjs";
import { freePort } from "./proxy.mjs";
import { PASSWORD } from "./server.mjs";

const [webkit, xvfb, firefox] = [program("WebKitWebDriver"), program("Xvfb"), program("firefox-esr")];

export const webkitMissing = !(webkit && xvfb) && "needs webkit2gtk-driver and xvfb";
export const firefoxMissing = !firefox && "needs firefox-esr";

const ELEMENT = "element-6066-11e4-a52e-4f735466cecf";
const ENTER = "\uE007";
const MARIONETTE_PORT = 2828;

/** A home folder, and a way to start programs in it that end, with their children, when the test does. */
function workplace(t) {
  const home = mkdtempSync(join(tmpdir(), "hagaki-browser-"));
  const started = [];
  t.after(async () => {
    for (const child of started) {
      if (child.exitCode === null && process.kill(-child.pid, "SIGTERM")) await once(child, "exit");
    }
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  });
  function start(path, args, { env, stdio = "ignore" } = {}) {
    const base = { PATH: process.env.PATH, HOME: home, LANG: "C.UTF-8" };
    started.unshift(spawn(path, args, { detached: true, stdio, env: { ...base, ...env } }));
    return started[0];
  }
  return { home, start };
}

/** WebKit on a display of its own. Its session is a private one, whose storage is that of Safari's private windows. */
export async function startWebKit(t) {
  const { start } = workplace(t);
  const display = start(xvfb, ["-displayfd", "1", "-nolisten", "tcp"], { stdio: ["ignore", "pipe", "ignore"] });
  const [number] = await once(display.stdout, "data");
  const port = await freePort();
  const env = { DISPLAY: `:${Number(number)}`, NO_AT_BRIDGE: "1", WEBKIT_DISABLE_COMPOSITING_MODE: "1" };
  start(webkit, [`--port=${port}`], { env });

  async function post(path, body) {
    const response = await fetch(`http://127.0.0.1:${port}/session${path}`, {
      method: "POST",
      body: JSON.stringify(body),
    });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${value.error}: ${value.message} (${JSON.stringify(body)})`);
    return value;
  }
  await eventually(() => fetch(`http://127.0.0.1:${port}/status`));
  const { sessionId } = await post("", { capabilities: {} });
  return new Page((command, { id, ...body }) => {
    const paths = {
      Navigate: "url",
      ExecuteScript: "execute/sync",
      FindElement: "element",
      ElementClick: `element/${id}/click`,
      ElementSendKeys: `element/${id}/value`,
    };
    return post(`/${sessionId}/${paths[command]}`, body);
  });
}

/** Firefox under Marionette, its own form of WebDriver. Start it only in a network namespace of the test's own. */
export async function startFirefox(t) {
  const { home, start } = workplace(t);
  start(firefox, ["--headless", "--no-remote", "--marionette", "--profile", home]);
  const socket = await eventually(async () => {
    const attempt = connect(MARIONETTE_PORT, "127.0.0.1");
    await once(attempt, "connect");
    return attempt;
  });
  t.after(() => socket.destroy());

  const chunks = on(socket, "data");
  let held = Buffer.alloc(0);
  /** A message is its length, a colon and JSON. */
  async function receive() {
    for (;;) {
      const from = held.indexOf(":") + 1;
      const to = from + Number.parseInt(held.subarray(0, from));
      if (to <= held.length) {
        const message = JSON.parse(held.subarray(from, to));
        held = held.subarray(to);
        return message;
      }
      held = Buffer.concat([held, (await chunks.next()).value[0]]);
    }
  }
  let count = 0;
  async function send(command, body) {
    const message = JSON.stringify([0, ++count, `WebDriver:${command}`, body]);
    socket.write(`${Buffer.byteLength(message)}:${message}`);
    const [, , error, result] = await receive();
    if (error) throw new Error(`${error.error}: ${error.message} (${message})`);
    return result.value;
  }
  await receive();
  await send("NewSession", {});
  return new Page(send);
}

class Page {
  #send;

  constructor(send) {
    this.#send = send;
  }

  goto(url) {
    return this.#send("Navigate", { url });
  }

  /** Runs a function in the page, and waits for its promise if it gives one. */
  evaluate(run, ...args) {
    return this.#send("ExecuteScript", { script: `return (${run})(...arguments)`, args });
  }

  /** Waits for an element, and gives its ID. */
  async find(selector) {
    return (await eventually(() => this.#send("FindElement", { using: "css selector", value: selector })))[ELEMENT];
  }

  click(selector) {
    return eventually(async () => this.#send("ElementClick", { id: await this.find(selector) }));
  }

  /** Types into a field, or gives a file input a path. */
  async type(selector, text) {
    return this.#send("ElementSendKeys", { id: await this.find(selector), text });
  }

  /** In Firefox only. */
  async screenshot(selector) {
    return Buffer.from(await this.#send("TakeScreenshot", { id: await this.find(selector), full: false }), "base64");
  }

  async signIn(url, username) {
    await this.goto(url);
    await this.type("[autocomplete~=username]", username);
    await this.type("[type=password]", PASSWORD + ENTER);
    await this.find(".app[data-connection=online]");
  }
}
