// The app in WebKit, which is what every browser on an iPhone is made of.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startTrip } from "./harness/app.mjs";
import { becomes } from "./harness/index.mjs";
import { scratch } from "./harness/media.mjs";
import { startWebKit, webkitMissing } from "./harness/webdriver.mjs";

test("in WebKit", { skip: webkitMissing, timeout: 600_000 }, async (t) => {
  const page = await startWebKit(t);
  const { scene, aiko, room } = await startTrip(t);
  const folder = scratch(t);

  /** Sends words, with a photo of that width if one is given. */
  async function say(text, width) {
    if (width) {
      const draw = (width) => Object.assign(document.createElement("canvas"), { width, height: 40 }).toDataURL();
      const path = join(folder, `${width}.png`);
      writeFileSync(path, (await page.evaluate(draw, width)).split(",")[1], "base64");
      await page.type(".attach input[multiple][accept]", path);
      await page.find(".tray img");
    }
    await page.type(".composer textarea", text);
    await page.click(".composer .send");
    await becomes(
      () => page.evaluate(() => [...document.querySelectorAll(".message .text")].at(-1)?.textContent),
      text,
    );
  }
  const brief = ({ text, attachments = [] }) => [text, ...attachments.map(({ width }) => width)].join(" ");
  const arrive = (...last) => becomes(async () => (await aiko.messages(room)).map(brief).slice(-last.length), last);
  const widths = (selector) =>
    page.evaluate((selector) => [...document.querySelectorAll(selector)].map((one) => one.naturalWidth), selector);

  await t.test("a person signs in", () => page.signIn(`${scene.url}rooms/${room.roomId}`, "aiko"));

  await t.test("text and a photo are sent, though storage refuses Blobs", async () => {
    const blobs = await page.evaluate(async () => {
      const opening = indexedDB.open("probe");
      opening.onupgradeneeded = () => opening.result.createObjectStore("probe");
      await new Promise((resolve) => (opening.onsuccess = resolve));
      const tx = opening.result.transaction("probe", "readwrite");
      tx.objectStore("probe").put(new Blob(["x"]), 1);
      return new Promise((resolve) => (tx.oncomplete = tx.onabort = ({ type }) => resolve(type)));
    });
    assert.equal(blobs, "abort", "this WebKit takes Blobs, so the test shows nothing");
    await say("words");
    await say("a photo", 50);
    await arrive("words", "a photo 50");
    await becomes(() => widths(".message button.tile img"), [50]);
  });

  await t.test("a waiting outbox and a draft outlast a reload", async () => {
    scene.proxy.down();
    await page.find(".app[data-connection=offline]");
    await say("waited", 60);
    await say("and more");
    await page.type(".composer textarea", "unsent");
    await page.goto("about:blank");
    scene.proxy.up();
    await page.goto(`${scene.url}rooms/${room.roomId}`);
    await arrive("waited 60", "and more");
    await becomes(() => page.evaluate(() => document.querySelector(".composer textarea")?.value), "unsent");
    await page.click(".composer .send");
    await arrive("unsent");
  });

  await t.test("sending goes on after the IndexedDB connection is closed", async () => {
    await page.evaluate(() => {
      const { transaction } = IDBDatabase.prototype;
      IDBDatabase.prototype.transaction = function (...given) {
        window.connection = this;
        return transaction.apply(this, given);
      };
    });
    await say("before");
    await arrive("before");
    await page.evaluate(() => window.connection.close());
    await say("after");
    await arrive("after");
    await page.evaluate(() => window.connection.close());
    await say("and a photo", 70);
    await arrive("and a photo 70");
  });

  await t.test("the gallery and the viewer open, and Back closes each", async () => {
    await page.click("[aria-label=Gallery]");
    await becomes(() => widths(".gallery img"), [70, 60, 50]);
    await page.click(".gallery button.tile");
    await becomes(() => widths(".viewer img"), [70]);
    for (const open of [1, 0]) {
      await page.evaluate(() => history.back());
      await becomes(() => page.evaluate(() => document.querySelectorAll("dialog[open]").length), open);
    }
  });
});
