// Makes docs/screenshot.png: the demo in Chromium, just after an ack was lost.
// It finds Chromium on PATH, or in HAGAKI_TEST_CHROMIUM.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const repository = fileURLToPath(new URL("..", import.meta.url));

/** @param {string} url */
async function photograph(url) {
  const executablePath =
    process.env.HAGAKI_TEST_CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath });
  try {
    const viewport = { width: 1280, height: 908 };
    const page = await browser.newPage({ viewport, deviceScaleFactor: 1.5, locale: "en-GB", reducedMotion: "reduce" });
    await page.goto(url);
    await page.getByRole("switch", { name: "Lose the next ack" }).check();
    await page.getByText("Now send a message.").waitFor();
    await page.getByRole("textbox", { name: "Message" }).fill("改札の前にいます");
    await page.getByRole("button", { name: "Send", exact: true }).click();
    await page.getByText("the server saw a retry").waitFor();
    await page.getByText("1 notification", { exact: true }).waitFor();
    await page.locator(".app[data-connection=online]").waitFor();
    await page.waitForFunction(() => [...document.images].every((image) => image.complete));
    await page.mouse.move(0, 0);
    await page.screenshot({ path: join(repository, "docs/screenshot.png") });
  } finally {
    await browser.close();
  }
}

const folder = mkdtempSync(join(tmpdir(), "hagaki-screenshot-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
const binary = join(folder, "hagaki");
execFileSync("go", ["build", "-o", binary, "./cmd/hagaki"], { cwd: repository, stdio: "inherit" });

const demo = spawn(binary, ["demo", "--listen", "127.0.0.1:0"], { stdio: ["ignore", "pipe", "inherit"] });
const ended = once(demo, "exit");
try {
  const [greeting] = await Promise.race([once(demo.stdout, "data"), ended]);
  const url = /http:\S+/.exec(String(greeting));
  if (!url) throw new Error("The demo did not start.");
  await photograph(url[0]);
} finally {
  demo.kill();
  await ended;
}
