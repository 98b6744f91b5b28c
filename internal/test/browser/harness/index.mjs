// What a browser test starts from:
//
//   browserTest("says hello", async (t) => {
//     const scene = await startScene(t);
//     const aiko = await scene.server.person("aiko");
//     const page = await scene.open(aiko, await aiko.createRoom("Trip"));
//     …
//   });
//
// A test fails if any of its pages logs an error that the test did not expect.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { chromiumPath, photos } from "./parts.mjs";
import { Proxy } from "./proxy.mjs";
import { PASSWORD, Server } from "./server.mjs";

export { binary, photo, program } from "./parts.mjs";
export { startPushService } from "./push.mjs";
export { PASSWORD, Person } from "./server.mjs";

const PATIENCE = Number(process.env.HAGAKI_TEST_PATIENCE ?? 60) * 1000;

/** A name that reaches loopback, but is not a secure context. */
export const LAN_NAME = "hagaki.test";

export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };

/** What Chromium logs when a connection fails. */
export const NETWORK_ERRORS = /net::ERR_|WebSocket connection to/;

let launched;
after(async () => (await launched)?.close());

/**
 * The one Chromium that a test file shares. It can look up no name but LAN_NAME, localhost and
 * those that the file's first call maps to loopback.
 */
export function browser({ names = {}, args = [] } = {}) {
  const known = Object.entries({ [LAN_NAME]: "127.0.0.1", localhost: "127.0.0.1", ...names });
  const rules = known.map(([name, address]) => `MAP ${name} ${address}`).join(", ");
  return (launched ??= chromium.launch({
    executablePath: chromiumPath,
    args: [
      "--disable-gpu",
      "--disable-quic",
      `--host-resolver-rules=${rules}, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
      ...args,
    ],
  }));
}

export function browserTest(name, run) {
  test(name, { skip: !chromiumPath && "needs chromium", timeout: 5 * PATIENCE }, run);
}

/** A browser test that uses the sample photos. */
export function photoTest(name, run) {
  if (photos) browserTest(name, run);
  else test(name, { skip: "needs the sample photos (HAGAKI_TEST_PHOTOS)" });
}

/** Runs `check` until it stops throwing, and gives its result. */
export async function eventually(check) {
  const deadline = Date.now() + PATIENCE;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await pause(50);
    }
  }
}

/** Waits until `read` gives `expected`. */
export function becomes(read, expected) {
  return eventually(async () => assert.deepEqual(await read(), expected));
}

/** Fails on anything that axe-core finds serious or critical, in the light and the dark scheme. */
export async function checkAccessible(page) {
  if (!(await page.evaluate(() => "axe" in globalThis))) await page.evaluate(axe.source);
  const found = [];
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate(() =>
      globalThis.axe.run({ resultTypes: ["violations"], preload: false, iframes: false }),
    );
    for (const { id, impact, nodes } of violations) {
      if (impact !== "serious" && impact !== "critical") continue;
      found.push(...nodes.map((node) => `${colorScheme}: ${id}: ${node.html}`));
    }
  }
  assert.deepEqual(found, []);
}

/** Signs in through the form. */
export async function signIn(page, username, password = PASSWORD) {
  await page.getByLabel("Username", { exact: true }).fill(username);
  await page.getByLabel("Password", { exact: true }).fill(password);
  await page.getByRole("button", { name: "Sign in" }).click();
}

/** Waits until the app has a live connection. */
export function online(page) {
  return page.locator(".app[data-connection=online]").waitFor();
}

/** Browser profiles that are closed, and whose consoles are checked, when the test ends. */
export class Profiles {
  #contexts = [];
  #errors = [];
  #expected = [];

  /** Allows console errors that match, for a test that causes them. */
  expectErrors(...patterns) {
    this.#expected.push(...patterns);
  }

  /** A new profile. `options` are Playwright's; the service worker is off unless allowed. */
  async context(options) {
    const context = await (
      await browser()
    ).newContext({
      locale: "en-GB",
      timezoneId: "UTC",
      reducedMotion: "reduce",
      serviceWorkers: "block",
      ...options,
    });
    context.setDefaultTimeout(PATIENCE);
    context.on("weberror", (event) => this.#errors.push(event.error().stack));
    context.on("console", (message) => {
      if (message.type() !== "error") return;
      this.#errors.push(`${message.text()} at ${message.location().url}`);
    });
    this.#contexts.push(context);
    return context;
  }

  async close() {
    const errors = this.#errors.filter((text) => !this.#expected.some((one) => one.test(text)));
    await Promise.all(this.#contexts.map((context) => context.close()));
    assert.deepEqual(errors, [], "the console shows errors");
  }
}

class Scene extends Profiles {
  /** A page in a new profile, not signed in. */
  async visit(path = "", options) {
    const page = await (await this.context(options)).newPage();
    await page.goto(this.url + path);
    return page;
  }

  /** A page in a new profile, signed in as a new device, and online in the room if one is given. */
  async open(person, room, options) {
    const context = await this.context(options);
    const data = { username: person.actorId, password: PASSWORD };
    await context.request.post(`${this.url}api/v1/sessions`, { data, failOnStatusCode: true });
    return this.tab(context, room);
  }

  /** Another page in a profile that is signed in. */
  async tab(context, room) {
    const page = await context.newPage();
    await page.goto(this.url + (room ? `rooms/${room.roomId}` : ""));
    await online(page);
    return page;
  }
}

/**
 * Starts `scene.server` behind `scene.proxy`, whose address is the public URL, `scene.url`.
 * `flags` are added to `hagaki serve`.
 */
export async function startScene(t, { flags = [], host = "127.0.0.1", path = "/" } = {}) {
  const scene = new Scene();
  scene.proxy = await new Proxy().start(() => scene.server.port);
  scene.url = `http://${host}:${scene.proxy.port}${path}`;
  scene.server = new Server(["--public-url", scene.url, "--no-rate-limit", ...flags]);
  t.after(
    async () => {
      // The console is judged before the server goes, and the server goes even if the browser is stuck.
      const closed = scene.close();
      closed.catch(() => {});
      await Promise.all([scene.proxy.close(), scene.server.remove()]);
      await closed;
    },
    { timeout: PATIENCE },
  );
  await scene.server.start();
  return scene;
}
