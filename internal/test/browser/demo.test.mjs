import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { bubble, button, loadedImages, marked, say } from "./harness/app.mjs";
import {
  NETWORK_ERRORS,
  PHONE,
  Profiles,
  becomes,
  binary,
  browserTest,
  checkAccessible,
  online,
  startScene,
} from "./harness/index.mjs";

/** Opens a page on a demo of its own. `restart` runs a new demo at the same address. */
async function openDemo(t, options) {
  const profiles = new Profiles();
  let child;
  async function start(listen) {
    child = spawn(binary(), ["demo", "--listen", listen], { stdio: ["ignore", "pipe", "inherit"] });
    const [greeting] = await Promise.race([once(child.stdout, "data"), once(child, "exit")]);
    return new URL(/http:\S+/.exec(greeting)[0]);
  }
  async function stop() {
    child.kill();
    assert.deepEqual(await once(child, "exit"), [0, null]);
  }
  t.after(() => profiles.close().finally(stop));
  const url = await start("127.0.0.1:0");
  const page = await (await profiles.context(options)).newPage();
  await page.goto(url.href);
  await online(page);
  return { page, profiles, restart: () => stop().then(() => start(url.host)) };
}

const lockScreen = (page) => page.getByRole("figure", { name: "Lock screen" });
const notes = (page) => lockScreen(page).locator("li").allInnerTexts();
const newest = async (page) => (await notes(page))[0].replace(/[\u2066-\u2069]/g, "").split(/\n+/);
const counters = (page) => page.locator(".demo-counters li").allTextContents();

async function chooseLevel(page, name) {
  await Promise.all([page.waitForResponse("**/demo/phone"), page.getByRole("radio", { name }).check()]);
}

browserTest("the demo opens on its conversation, rings the phone, answers, and loses an ack", async (t) => {
  const { page } = await openDemo(t, { serviceWorkers: "allow" });
  await bubble(page, "By the ticket gates").waitFor();
  await becomes(() => loadedImages(bubble(page, "By the ticket gates")), ["800×450"]);
  await becomes(async () => (await loadedImages(lockScreen(page))).includes("256×144"), true);
  await checkAccessible(page);

  await chooseLevel(page, "Content-free");
  await say(page, "a secret");
  await becomes(() => newest(page), ["Hagaki", "New message"]);
  await chooseLevel(page, "Preview");
  await say(page, "<b>no secret</b>");
  await becomes(() => newest(page), ["Fox (sample) · Lake trip", "<b>no secret</b>"]);

  await page.getByRole("textbox", { name: "Answer as Owl" }).fill("I see you");
  await page.keyboard.press("Enter");
  await bubble(page, "I see you").waitFor();
  await marked(page, "no secret", "Read");
  await becomes(() => notes(page), ["No notifications"]);
  await page.getByRole("textbox", { name: "Answer as Owl" }).fill("The view");
  await button(page, "Answer with a picture").click();
  await becomes(() => loadedImages(bubble(page, "The view")), ["800×600"]);

  let sockets = 0;
  page.on("websocket", () => sockets++);
  const lose = page.getByRole("switch", { name: "Lose the next ack" });
  await lose.check();
  await becomes(() => counters(page), ["0 requests", "0 events", "0 notifications"]);
  await say(page, "only once");
  await page.getByText("the server saw a retry").waitFor();
  await becomes(() => counters(page), ["2 requests", "1 event", "1 notification"]);
  assert.equal(sockets, 1);
  assert.equal(await bubble(page, "only once").count(), 1);
  assert.equal(await lose.isChecked(), false);
});

browserTest("on a phone the demo takes turns with the app, and a new demo replaces the old", async (t) => {
  const { page, profiles, restart } = await openDemo(t, { ...PHONE, serviceWorkers: "allow" });
  await say(page, "from the first run");
  await button(page, "Show").click();
  await becomes(async () => (await newest(page))[1], "from the first run");
  await checkAccessible(page);
  await button(page, "Back to the chat").click();
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);

  profiles.expectErrors(NETWORK_ERRORS);
  await restart();
  // The open page finds out by itself.
  await becomes(() => bubble(page, "from the first run").count(), 0);
  await bubble(page, "By the ticket gates").waitFor();
});

test("the demo listens on loopback unless told otherwise", () => {
  assert.match(execFileSync(binary(), ["demo", "--help"], { encoding: "utf8" }), /--listen="127\.0\.0\.1:4310"/);
});

test("serve has no demo route, adds no panel, and lets nobody in", async (t) => {
  const { url } = await startScene(t);
  for (const path of ["state", "page/panel.js", "pictures/x", "phone", "answer", "lose-ack"]) {
    for (const method of ["GET", "POST"]) {
      assert.equal((await fetch(`${url}demo/${path}`, { method })).status, 404, `${method} ${path}`);
    }
  }
  assert.doesNotMatch(await (await fetch(url, { headers: { Accept: "text/html" } })).text(), /demo/);
  assert.equal((await fetch(`${url}api/v1/me`)).status, 401);
});
