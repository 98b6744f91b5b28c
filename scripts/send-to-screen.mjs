// The benchmark's `screen` row. It prints how many milliseconds a photo takes to get from one
// Chromium page to another's screen: the median of three, after one that warms both up.
//
//   send-to-screen.mjs PHOTO ROOM_URL SENDER_TOKEN READER_TOKEN    through Hagaki, from the press on Send
//   send-to-screen.mjs PHOTO                                       up to a bare server and back, shown as it is

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { chromium } from "playwright-core";

const [photo, room, ...tokens] = process.argv.slice(2);
const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });

/** @param {string} token */
async function signedIn(token) {
  const context = await browser.newContext({ locale: "en" });
  await context.addCookies([{ name: "hagaki_session", value: token, url: new URL(room).origin }]);
  const page = await context.newPage();
  await page.goto(room);
  await page.locator(".app[data-connection=online]").waitFor();
  return page;
}

/** @returns {Promise<() => Promise<number>>} */
async function throughHagaki() {
  const [sender, reader] = await Promise.all(tokens.map(signedIn));
  return async () => {
    const choosing = sender.waitForEvent("filechooser");
    await sender.getByRole("button", { name: "Add photos or videos" }).click();
    await (await choosing).setFiles(photo);
    await sender.locator(".tray img").evaluate((image) => /** @type {HTMLImageElement} */ (image).decode());
    const shown = reader.evaluate(
      () =>
        new Promise((resolve) => {
          /** @param {Event} event */
          const loaded = ({ target }) =>
            target instanceof HTMLImageElement &&
            target.src.includes("/media/") &&
            target.decode().then(() => resolve(Date.now()));
          document.addEventListener("load", loaded, true);
        }),
    );
    const pressed = await sender.getByRole("button", { name: "Send", exact: true }).evaluate((button) => {
      /** @type {HTMLElement} */ (button).click();
      return Date.now();
    });
    return Number(await shown) - pressed;
  };
}

/** @returns {Promise<() => Promise<number>>} */
async function bare() {
  let held = readFileSync(photo);
  const server = createServer(async (request, answer) => {
    if (request.method === "POST") held = await buffer(request);
    answer.end(request.method === "GET" && request.url !== "/" ? held : "");
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}/`);
  return () =>
    page.evaluate(async () => {
      const body = await (await fetch("/picked")).blob();
      const start = performance.now();
      await fetch("/photo", { method: "POST", body });
      await Object.assign(new Image(), { src: `/photo?${start}` }).decode();
      return performance.now() - start;
    });
}

try {
  const send = await (room ? throughHagaki() : bare());
  await send();
  console.log([await send(), await send(), await send()].sort((a, b) => a - b)[1]);
} finally {
  await browser.close();
}
