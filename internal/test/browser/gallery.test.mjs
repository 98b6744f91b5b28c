// The gallery and its viewer: true to the room at every moment, at any size.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { button, drawPicture, loadedImages, startTrip } from "./harness/app.mjs";
import { becomes, browserTest, eventually } from "./harness/index.mjs";
import { NARROW, checkScreen, download, sendPictures } from "./harness/media.mjs";

const gallery = (page) => page.locator("dialog.gallery");
const viewer = (page) => page.locator("dialog.viewer");
const months = (page) => gallery(page).getByRole("heading", { level: 3 }).allTextContents();

browserTest("the gallery and its viewer follow the room, with imported photos under their first date", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  const page = await scene.open(boris, room, NARROW);
  const upload = async (width) => aiko.upload((await drawPicture(page, width, 100)).buffer);
  const old = {
    position: 1,
    author: "Grandma",
    time: "2019-09-29T23:30:00Z",
    text: "",
    attachments: [await upload(110)],
  };
  const first = await sendPictures(page, aiko, room, "the first", [120, 100]);
  await aiko.call("POST", `/rooms/${room.roomId}/import`, { source: "whatsapp", messages: [old] });
  const second = await sendPictures(page, aiko, room, "a mistake", [130, 100]);
  await button(page, "Gallery").tap();
  await becomes(() => loadedImages(gallery(page)), ["130×100", "120×100", "110×100"]);
  assert.deepEqual((await months(page)).slice(1), ["September 2019"]);
  await page.getByRole("button", { name: /^Photo from .Grandma., 29 September 2019/ }).tap();
  await viewer(page).getByText("Photo 3 of 3").waitFor();
  const date = viewer(page).getByText(/29 September 2019.*23:30/);
  assert.ok(await date.evaluate((one) => one.scrollWidth <= one.clientWidth), "the date is cut off");

  await aiko.send(room, "a new one", { attachments: [await upload(140)] });
  await viewer(page).getByText("Photo 4 of 4").waitFor();
  await button(page, "Previous photo").tap();
  await aiko.command(room, { type: "edit", target: first.messageId, text: "edited" });
  await viewer(page).getByText("edited").waitFor();
  await checkScreen(page, "viewer");
  await aiko.command(room, { type: "delete", target: second.messageId });
  await viewer(page).getByText("Photo 2 of 3").waitFor();
  await button(page, "Previous photo").tap();
  await viewer(page).getByText("a new one").waitFor();
  await button(page, "Next photo").tap();
  await aiko.command(room, { type: "delete", target: first.messageId });
  await becomes(() => loadedImages(viewer(page)), ["110×100"]);
  await page.goBack();
  await viewer(page).waitFor({ state: "detached" });
  await becomes(() => loadedImages(gallery(page)), ["140×100", "110×100"]);
});

browserTest("a selection or an album is saved as one ZIP, or handed to the share sheet", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  const page = await scene.open(aiko, room, { ...NARROW, locale: "ru", timezoneId: "Asia/Tokyo" });
  await page.addInitScript(() => {
    navigator.canShare = () => true;
    navigator.share = async ({ files }) => {
      // The first call comes too long after the press.
      if (!window.shared) throw (window.shared = new DOMException("No gesture", "NotAllowedError"));
      window.shared = files.map(({ name, type }) => `${name} ${type}`);
    };
  });
  await aiko.call("PATCH", `/rooms/${room.roomId}`, { name: "Дача" });
  await sendPictures(page, aiko, room, "a pair", [110, 100], [120, 100]);
  const gone = await sendPictures(page, aiko, room, "", [130, 100]);
  const { time } = await sendPictures(page, aiko, room, "", [140, 100]).then(async () =>
    (await aiko.messages(room)).at(-1),
  );
  await page.reload();
  // A ZIP ends with a record of 22 bytes, which counts its files.
  const entries = async (zip) =>
    readFileSync(await zip.path())
      .subarray(-22)
      .readUInt16LE(10);

  await button(page, "Галерея").tap();
  await button(page, "Выбрать").tap();
  await button(page, "Весь месяц").tap();
  await page.getByText("Выбрано: 4").waitFor();
  await aiko.command(room, { type: "delete", target: gone.messageId });
  await page.getByText("Выбрано: 3").waitFor();
  await gallery(page).locator(".tile").last().tap();
  await checkScreen(page, "select-ru");
  const zip = await download(button(page, "Скачать ZIP"));
  assert.match(zip.suggestedFilename(), /^Дача.*\.zip$/);
  assert.equal(await entries(zip), 2);

  await gallery(page).getByRole("button", { pressed: true }).last().tap();
  await button(page, "Поделиться").tap();
  await page.getByText("ещё раз").waitFor();
  await button(page, "Поделиться").tap();
  const inTokyo = new Date(time).toLocaleString("sv", { timeZone: "Asia/Tokyo" }).replaceAll(":", ".");
  await becomes(() => page.evaluate(() => window.shared), [`Дача ${inTokyo}.png image/png`]);

  await page.goBack();
  await button(page, "Фото 2 из 2").tap();
  await checkScreen(page, "viewer-ru");
  await button(page, "Сохранить альбом").tap();
  await checkScreen(page, "save-ru");
  assert.equal(await entries(await download(button(page, "Скачать ZIP"))), 2);
});

browserTest("10,000 photos are counted and reached by date or key, with few in the page", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  const page = await scene.open(aiko, room, NARROW);
  // Uploading so many would take minutes, so the two lists are stood in for: five photos on each of 2,000 days.
  const timeOf = (seq) => new Date(Date.UTC(2020, 0, Math.ceil(seq / 5), 12)).toISOString();
  const days = Array.from({ length: 2000 }, (_, n) => ({ count: 5, firstSeq: 5 * n + 1, lastSeq: 5 * n + 5 }));
  await page.route("**/gallery?*", (route) =>
    route.fulfill({ json: { days: days.map((day) => ({ ...day, date: timeOf(day.firstSeq).slice(0, 10) })) } }),
  );
  let pages = 0;
  await page.route("**/messages?kind=media*", (route) => {
    pages++;
    const query = new URL(route.request().url()).searchParams;
    const before = Number(query.get("before") ?? 10_001);
    const from = Math.max(1, before - query.get("limit"));
    const messages = Array.from({ length: before - from }, (_, n) => from + n).map((seq) => {
      const attachments = [{ ref: `r${seq}`, mediaType: "image/png", width: 64, height: 48 }];
      return {
        type: "message",
        roomId: room.roomId,
        seq,
        messageId: `m${seq}`,
        actorId: "aiko",
        time: timeOf(seq),
        attachments,
      };
    });
    return route.fulfill({ json: { messages, more: from > 1, through: 10_000 } });
  });
  const { buffer } = await drawPicture(page, 64, 48);
  await page.route("**/media/r*", (route) => route.fulfill({ contentType: "image/png", body: buffer }));
  const focused = () =>
    page.evaluate(() => document.activeElement.querySelector(":scope > img")?.src.match(/r\d+(?=\?)/)[0]);

  await button(page, "Gallery").tap();
  await gallery(page).locator("button.tile").first().press("Enter");
  await viewer(page).getByText("Photo 1 of 10,000").waitFor();
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("Escape");
  await becomes(focused, "r9999");
  await page.keyboard.press("ArrowDown");
  await becomes(focused, "r9996");
  await page.keyboard.press("End");
  await becomes(focused, "r1");
  assert.deepEqual(await months(page), ["January 2020"]);

  await page.getByLabel("Go to date").fill("2022-03-15");
  await eventually(async () => {
    const [day, scroller] = [
      page.getByRole("button", { name: /15 March 2022/ }).first(),
      page.locator(".gallery-scroller"),
    ];
    assert.equal(Math.round((await day.boundingBox()).y - (await scroller.boundingBox()).y), 48);
  });
  await checkScreen(page, "gallery");
  assert.ok((await gallery(page).locator(".tile").count()) < 60);
  assert.ok(pages <= 4, `${pages} pages were fetched`);
});
