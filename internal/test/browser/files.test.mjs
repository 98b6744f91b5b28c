// Any file can be sent, within limits that are told before its bytes leave.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bubble, button, drawPicture, marked, nudge, offline, say, startTrip, stored } from "./harness/app.mjs";
import { NETWORK_ERRORS, becomes, browserTest } from "./harness/index.mjs";
import { NARROW, attachBy, checkScreen, choose, download, scratch } from "./harness/media.mjs";

const MiB = 1 << 20;
const file = (name, mimeType, content) => ({ name, mimeType, buffer: Buffer.from(content) });

browserTest("a file goes unchanged under its name, and camera raw only after a question", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  scene.expectErrors(/status of 415/);
  const hers = await scene.open(aiko, room, NARROW);
  const plan = file("<b>旅程 \u202efdp.html", "text/html", "<script>alert(1)</script>".repeat(80));
  await attachBy(hers, "Add a file", plan, file("IMG_1.CR2", "", "II*\0\x10\0\0\0CR raw"), file("empty.txt", "", ""));
  await hers.getByText("A file is sent unchanged").waitFor();
  await hers.locator(".tray").getByText("HTML · 2 kB").waitFor();
  await hers.locator(".tray").getByText("empty.txt").waitFor();
  await checkScreen(hers, "tray-files");
  await button(hers, "Send").tap();
  const question = hers.getByRole("dialog", { name: "Send without cleaning?" });
  assert.match(await question.innerText(), /cannot clean .IMG_1.CR2.\. /);
  await checkScreen(hers, "raw");
  await button(question, "Cancel").tap();
  await button(hers, "Send").tap();
  assert.deepEqual(await stored(aiko, room), []);
  await button(question, "Send unchanged").tap();

  await becomes(() => stored(aiko, room), [""]);
  await choose(hers, file("cut.jpg", "image/jpeg", [0xff, 0xd8, 0xff, 0xe0]));
  await say(hers, "damaged");
  await button(bubble(hers, "damaged"), "Send unchanged").tap();
  await button(question, "Send unchanged").tap();
  await marked(hers, "damaged", "Accepted");

  const his = await scene.open(boris, room, { ...NARROW, locale: "ru" });
  await becomes(
    () => his.locator("a.card strong").allTextContents(),
    ["<b>旅程 fdp.html", "IMG_1.CR2", "empty.txt", "cut.jpg"],
  );
  await checkScreen(his, "files-ru");
  const saved = await download(his.getByRole("link", { name: /旅程.*HTML · 2/ }));
  assert.match(saved.suggestedFilename(), /旅程 fdp\.html$/);
  assert.deepEqual(readFileSync(await saved.path()), plan.buffer);
});

browserTest("a limit is named before any byte is sent, also for what was picked offline", async (t) => {
  const { scene, aiko, room } = await startTrip(t, { flags: ["--max-upload", "1MiB", "--max-file", "2MiB"] });
  scene.expectErrors(NETWORK_ERRORS);
  const page = await scene.open(aiko, room);
  const uploads = [];
  page.on("request", (request) => request.method() === "POST" && uploads.push(request.url()));
  const picture = await drawPicture(page, 64, 48);
  const large = file("large.bin", "", Buffer.alloc(2 * MiB + 1));
  await choose(page, { ...picture, buffer: Buffer.concat([picture.buffer, Buffer.alloc(MiB)]) }, large);
  await page.getByText(/Left out: .64x48.png.\. .*\b1 M.*Left out: .large.bin.\. .*\b2(\.1)? M/s).waitFor();
  assert.equal(await page.locator(".tray li").count(), 0);

  scene.proxy.down();
  await offline(page);
  await choose(page, large);
  await say(page, "too much");
  scene.proxy.up();
  await nudge(page);
  await bubble(page, "too much")
    .getByText(/large.bin.: .*\b2(\.1)? M/)
    .waitFor();
  assert.deepEqual(uploads, []);
});

browserTest("a large upload goes on from where it was, after a lost connection, a kill and a closed tab", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  scene.expectErrors(NETWORK_ERRORS);
  const page = await scene.open(aiko, room);
  const [path, content] = [join(scratch(t), "旅.zip"), randomBytes(26 * MiB)];
  writeFileSync(path, content);
  const requests = [];
  page.context().on("request", (request) => {
    if (!request.url().includes("/uploads")) return;
    const step = [request.method(), request.headers()["upload-offset"] / MiB].filter((part) => part || part === 0);
    if (request.method() !== "HEAD" && step.join(" ") !== requests.at(-1)) requests.push(step.join(" "));
  });

  let cut = scene.proxy.downBefore(`Upload-Offset: ${8 * MiB}`);
  await choose(page, path);
  await say(page, "everything");
  rmSync(path);
  await cut;
  await offline(page);
  cut = scene.proxy.downBefore(`Upload-Offset: ${24 * MiB}`);
  scene.proxy.up();
  await nudge(page);
  await cut;
  // The third part's answer is lost, and the browser need not have told all of that part's progress.
  const shown = () => page.getByRole("progressbar").evaluate((bar) => Math.round(bar.value * 26));
  await becomes(async () => (await shown()) >= 16 && (await shown()) <= 24, true);
  await page.close();
  await scene.server.stop();
  await scene.server.start();
  scene.proxy.up();

  const again = await scene.tab(page.context(), room);
  const saved = await download(again.getByRole("link", { name: /旅.zip.*ZIP · 2\d/ }));
  assert.ok(readFileSync(await saved.path()).equals(content));
  assert.deepEqual(requests, ["POST", "PATCH 0", "PATCH 8", "PATCH 16", "PATCH 24", "POST"]);
  assert.deepEqual(await stored(aiko, room), ["everything"]);
});
