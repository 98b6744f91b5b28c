// Files and clips, as a person gives them to the app.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { button, drawPicture } from "./app.mjs";
import { PHONE, browserTest, checkAccessible } from "./index.mjs";
import { program, repository } from "./parts.mjs";

const clips = resolve(repository, "../shared/clips");

export const clipsMissing = !existsSync(clips) ? "needs the sample clips" : !program("ffmpeg") && "needs ffmpeg";

/** The path of one of the sample clips. */
export const clip = (name) => join(clips, name);

/** A browser test that uses the sample clips and ffmpeg. */
export function clipTest(name, run) {
  if (clipsMissing) test(name, { skip: clipsMissing });
  else browserTest(name, run);
}

export const NARROW = { ...PHONE, viewport: { width: 320, height: 568 } };

/** A folder that goes when the test ends. */
export function scratch(t) {
  const folder = mkdtempSync(join(tmpdir(), "hagaki-files-"));
  t.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Gives files to the chooser that takes any kind. */
export function choose(page, ...files) {
  return page.locator(".attach input:not([accept])").setInputFiles(files);
}

/** Gives files to a choice in the Attach dialog, and returns the input behind it. */
export async function attachBy(page, choice, ...files) {
  await button(page, "Attach").click();
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, choice).click()]);
  await chooser.setFiles(files);
  return chooser.element();
}

/** Pastes or drops `files`, each a name, a type and bytes, or else `text`. */
export function transfer(locator, kind, files, text) {
  return locator.evaluate(
    (target, [kind, files, text]) => {
      const data = new DataTransfer();
      for (const [name, type, bytes] of files) data.items.add(new File([new Uint8Array(bytes)], name, { type }));
      if (text) data.setData("text/plain", text);
      const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
      target.dispatchEvent(kind === "paste" ? new ClipboardEvent(kind, init) : new DragEvent(kind, init));
    },
    [kind, files.map(({ name, mimeType, buffer }) => [name, mimeType, [...buffer]]), text],
  );
}

/** Sends an album of drawn pictures through the API. */
export async function sendPictures(page, person, room, text, ...sizes) {
  const attachments = [];
  for (const size of sizes) attachments.push(await person.upload((await drawPicture(page, ...size)).buffer));
  return person.send(room, text, { attachments });
}

/** Presses something that downloads, and gives the download. */
export async function download(locator) {
  const [begun] = await Promise.all([locator.page().waitForEvent("download"), locator.click()]);
  return begun;
}

/** How many files the browser's storage holds. */
export function storedFiles(page) {
  return page.evaluate(async () => {
    const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const [{ name }] = await indexedDB.databases();
    const db = await result(indexedDB.open(name));
    return result(db.transaction("files").objectStore("files").count()).finally(() => db.close());
  });
}

/** Fails if a control leaves the screen or axe objects. With HAGAKI_TEST_SHOTS set, it keeps a picture there. */
export async function checkScreen(page, name) {
  const folder = process.env.HAGAKI_TEST_SHOTS;
  if (folder) mkdirSync(folder, { recursive: true });
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`) });
  const outside = await page.locator(":is(button, a, input, p):visible").evaluateAll((all) =>
    all
      .filter((one) => !one.closest(".tray-tiles, .visually-hidden"))
      .filter((one) => one.getBoundingClientRect().left < 0 || one.getBoundingClientRect().right > innerWidth + 0.5)
      .map((one) => one.outerHTML),
  );
  assert.deepEqual(outside, []);
  await checkAccessible(page);
}
