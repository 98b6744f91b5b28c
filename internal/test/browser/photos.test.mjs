// Photos, from the composer to the viewer.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { attach, bubble, button, composer, drawPicture, loadedImages, marked, say, startTrip } from "./harness/app.mjs";
import {
  PHONE,
  becomes,
  browserTest,
  checkAccessible,
  eventually,
  online,
  photo,
  photoTest,
} from "./harness/index.mjs";
import { NARROW, attachBy, checkScreen, sendPictures, transfer } from "./harness/media.mjs";

const viewer = (page) => page.getByRole("dialog", { name: "Photo viewer" });
const shownWidth = async (page) => (await viewer(page).locator("img").boundingBox()).width;

/** Moves fingers along paths of [x, y] points. */
async function touch(page, ...paths) {
  const session = await page.context().newCDPSession(page);
  for (const step of paths[0].keys()) {
    const touchPoints = paths.map((path, id) => ({ id, x: path[step][0], y: path[step][1] }));
    await session.send("Input.dispatchTouchEvent", { type: step === 0 ? "touchStart" : "touchMove", touchPoints });
  }
  await session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
}

photoTest("a phone's photo goes from one browser to another, upright and without its location", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  const [hers, his] = [await scene.open(aiko, room, PHONE), await scene.open(boris, room)];
  const camera = await attachBy(hers, "Take a photo", photo("jpeg_gps_exif_makernote_thumbnail.jpg"));
  assert.equal(await camera.getAttribute("capture"), "environment");
  assert.equal(await hers.locator("input[accept*=heic]").count(), 0, "Safari would convert JPEGs to HEIC");
  await attach(hers, photo("jpeg_12mp_orientation_6_extended_xmp.jpg"));
  await becomes(async () => (await loadedImages(hers.locator(".tray"))).length, 2);
  const remove = await hers.locator(".tray button").first().boundingBox();
  assert.deepEqual([remove.width, remove.height], [44, 44]);
  await checkAccessible(hers);
  await say(hers, "from the hill");
  await bubble(hers, "from the hill").getByText("Location removed").waitFor();

  await becomes(() => loadedImages(bubble(his, "from the hill")), ["640×480", "600×800"]);
  await button(his, "Photo 1 of 2").click();
  const [download] = await Promise.all([
    his.waitForEvent("download"),
    his.getByRole("link", { name: "Download" }).click(),
  ]);
  assert.match(download.suggestedFilename(), /^Trip \d{4}-\d\d-\d\d .*\.jpg$/);
  assert.ok(readFileSync(photo("jpeg_gps_exif_makernote_thumbnail.jpg")).includes("NIKON"));
  assert.ok(!readFileSync(await download.path()).includes("NIKON"));
});

photoTest("a HEIC goes by its name until the server has converted it", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  const page = await scene.open(aiko, room);
  await attach(page, photo("heic_motion_photo.heic"));
  await page.locator(".tray").getByText("heic_motion_photo.heic").waitFor();
  await say(page, "converted");
  await marked(page, "converted", "Accepted");
  await becomes(async () => (await loadedImages(bubble(page, "converted"))).length, 1);
});

browserTest("photos and files can be pasted and dropped, and each one past 20 is named", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  const page = await scene.open(aiko, room);
  const picture = await drawPicture(page, 40, 30);
  await transfer(composer(page), "paste", [{ ...picture, name: "pasted.png" }]);
  const notes = { name: "notes.pdf", mimeType: "application/pdf", buffer: Buffer.from("%PDF-1.7") };
  const many = Array.from({ length: 21 }, (_, n) => ({ ...picture, name: `${n + 1}.png` }));
  await transfer(composer(page), "drop", [notes, ...many]);
  await page.getByText(/^Left out: .19.png., .20.png.,? and .21.png.\. A message holds 20 attachments\.$/).waitFor();
  await button(page, "Remove pasted.png").click();
  await button(page, "Send").click();
  await becomes(
    async () => (await aiko.messages(room)).map(({ text, attachments }) => [text, attachments.length]),
    [["", 19]],
  );
});

photoTest("a rotated WebP is upright in the tray, and stays so when it is zoomed", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  const page = await scene.open(aiko, room);
  /** Twelve greys of the one picture in a locator, once it has loaded. */
  const greys = (within) =>
    within.locator("img").evaluate(async (image) => {
      if (!image.complete) await new Promise((resolve) => image.addEventListener("load", resolve));
      const pen = new OffscreenCanvas(3, 4).getContext("2d");
      pen.imageSmoothingQuality = "high";
      pen.drawImage(image, 0, 0, 3, 4);
      return [...pen.getImageData(0, 0, 3, 4).data].filter((_, n) => n % 4 === 1);
    });
  await attach(page, photo("webp_exif_orientation_6.webp"));
  const inTray = await greys(page.locator(".tray"));
  // The server's view of a large one is smaller than its original, which is what made the viewer change to that.
  await page.route("**/media/*?size=display", (route) =>
    route.continue({ url: route.request().url().replace("display", "tiny") }),
  );
  await say(page, "turned");
  await button(page, "Photo 1 of 1").click();
  const fromServer = await greys(viewer(page));
  assert.ok(
    inTray.every((grey, n) => Math.abs(grey - fromServer[n]) < 16),
    `${inTray} and ${fromServer}`,
  );
  const originals = [];
  page.on("request", (request) => /\/media\/\w+$/.test(request.url()) && originals.push(request.url()));
  await page.keyboard.press("+");
  assert.deepEqual(await greys(viewer(page)), fromServer);
  assert.deepEqual(originals, []);
});

browserTest("a photo that does not load says so, and can be tried again", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  scene.expectErrors(/status of 503/);
  const page = await scene.open(aiko, room, NARROW);
  let failing = true;
  await page.route("**/media/*?size=*", (route) => (failing ? route.fulfill({ status: 503 }) : route.continue()));
  await sendPictures(page, aiko, room, "late", [64, 48]);
  await page.getByText("Not loaded. Retry").waitFor();
  await checkScreen(page, "not-loaded");
  failing = false;
  await page.getByText("Not loaded. Retry").tap();
  await becomes(() => loadedImages(bubble(page, "late")), ["64×48"]);
  failing = true;
  await button(page, "Photo 1 of 1").tap();
  await viewer(page).getByText("This photo could not be loaded.").waitFor();
  failing = false;
  await button(viewer(page), "Retry").tap();
  await becomes(() => loadedImages(viewer(page)), ["64×48"]);
});

photoTest("an upload shows its progress", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  const page = await scene.open(aiko, room);
  const session = await page.context().newCDPSession(page);
  await session.send("Network.enable");
  await session.send("Network.emulateNetworkConditions", {
    offline: false,
    latency: 0,
    downloadThroughput: -1,
    uploadThroughput: 100_000,
  });
  await attach(page, photo("jpeg_12mp_ultrahdr_mpf_display_p3.jpg"));
  await say(page, "slowly");
  const fraction = () => page.getByRole("progressbar").evaluate((bar) => bar.value);
  const early = await eventually(async () => (await fraction()) || assert.fail("nothing has left yet"));
  await eventually(async () => assert.ok((await fraction()) > early));
  await button(bubble(page, "slowly"), "Cancel").click();
  await bubble(page, "slowly").waitFor({ state: "detached" });
  assert.deepEqual(await aiko.messages(room), []);
});

browserTest("images cause no layout shift", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  const page = await scene.open(boris, room, { viewport: { width: 1280, height: 2000 } });
  const albums = [
    [[900, 600]],
    [[300, 900]],
    [[8, 8]],
    [
      [90, 60],
      [60, 90],
      [70, 70],
    ],
    Array(5).fill([50, 40]),
  ];
  for (const sizes of albums) await sendPictures(page, aiko, room, `${sizes.length} of ${sizes[0]}`, ...sizes);
  await becomes(async () => (await boris.call("GET", "/rooms")).rooms[0].unread, 0);
  const held = {};
  held.promise = new Promise((resolve) => (held.resolve = resolve));
  await page.route("**/media/*", (route) => held.promise.then(() => route.continue()));
  await page.reload({ waitUntil: "commit" });
  await online(page);
  await page.getByText("2 members").waitFor();
  await becomes(() => page.locator(".message .tile").count(), 11);

  const boxes = () =>
    page.locator(".message, .tile").evaluateAll((all) => all.map((one) => one.getBoundingClientRect().toJSON()));
  const before = await boxes();
  assert.deepEqual(await loadedImages(page.locator(".messages")), []);
  await page.evaluate(async () => {
    await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
    window.shifts = [];
    new PerformanceObserver((list) => window.shifts.push(...list.getEntries().map((shift) => shift.value))).observe({
      type: "layout-shift",
    });
  });
  held.resolve();
  await becomes(async () => (await loadedImages(page.locator(".messages"))).length, 11);
  assert.deepEqual(await boxes(), before);
  assert.deepEqual(await page.evaluate(() => window.shifts), []);
});

browserTest("the viewer has keys and zoom, and the gallery leads back to the message", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  const page = await scene.open(aiko, room);
  const { messageId } = await sendPictures(page, aiko, room, "a pair", [1600, 1200], [600, 400]);
  await aiko.send(room, "only words");
  await sendPictures(page, aiko, room, "a later one", [500, 500]);
  await button(page, "Photo 1 of 2").press("Enter");
  await viewer(page).waitFor();
  await checkAccessible(page);
  const fitted = await shownWidth(page);
  await page.keyboard.press("+");
  assert.ok((await shownWidth(page)) > 1.4 * fitted);
  await page.keyboard.press("0");
  assert.equal(await shownWidth(page), fitted);
  await page.keyboard.press("ArrowRight");
  await becomes(() => loadedImages(viewer(page)), ["600×400"]);
  await page.keyboard.press("Escape");
  await becomes(() => page.evaluate(() => document.activeElement.ariaLabel), "Photo 1 of 2");

  await button(page, "Gallery").click();
  const gallery = page.getByRole("dialog", { name: "Gallery" });
  await becomes(() => loadedImages(gallery), ["500×500", "800×600", "600×400"]);
  await checkAccessible(page);
  await gallery.locator(".tile").last().click();
  await button(page, "Show in conversation").click();
  await becomes(() => page.locator(".found .text").allTextContents(), ["a pair"]);

  await button(page, "Photo 2 of 2").click();
  await aiko.command(room, { type: "delete", target: messageId });
  await viewer(page).waitFor({ state: "detached" });
});

browserTest("on a phone the viewer takes a swipe and a pinch, and a long screenshot is readable", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  const page = await scene.open(aiko, room, { ...PHONE, deviceScaleFactor: 2 });
  await sendPictures(page, aiko, room, "", [1200, 900], [1080, 15_680]);
  await button(page, "Photo 1 of 2").tap();
  await becomes(() => shownWidth(page), 390);
  await touch(page, [
    [300, 600],
    [200, 602],
    [100, 604],
  ]);
  await viewer(page).getByRole("img", { name: "Photo 2 of 2" }).waitFor();
  await eventually(async () => assert.ok(Number.parseInt(await loadedImages(viewer(page))) >= 780, "it is sharp"));
  assert.equal(await shownWidth(page), 390);
  await touch(page, [
    [200, 700],
    [200, 500],
    [200, 300],
  ]);
  await eventually(async () => assert.ok((await viewer(page).locator("img").boundingBox()).y < -100));
  await touch(
    page,
    [
      [170, 400],
      [140, 400],
      [100, 400],
    ],
    [
      [220, 400],
      [250, 400],
      [290, 400],
    ],
  );
  await eventually(async () => assert.ok((await shownWidth(page)) > 600));
});
