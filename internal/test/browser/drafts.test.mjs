// Whatever a person typed or picked is kept until it is sent or they discard it.

import assert from "node:assert/strict";
import { readFileSync, renameSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  act,
  attach,
  bubble,
  button,
  composer,
  drawPicture,
  loadedImages,
  marked,
  nudge,
  offline,
  roomLink,
  say,
  startTrip,
  stored,
} from "./harness/app.mjs";
import { NETWORK_ERRORS, PASSWORD, becomes, browserTest, online, photo, photoTest } from "./harness/index.mjs";
import { scratch, storedFiles, transfer } from "./harness/media.mjs";

const holds = (page, text) => becomes(() => composer(page).inputValue(), text);
const inTray = (page, sizes) => becomes(() => loadedImages(page.locator(".tray")), sizes);

browserTest("an edit, a correction and the next message are each kept across rooms and a reload", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  scene.expectErrors(/status of 415/);
  await aiko.createRoom("Books");
  await aiko.send(room, "a tpyo");
  const page = await scene.open(aiko, room);
  async function leaveAndReturn(text) {
    await roomLink(page, "Books").click();
    await holds(page, "");
    await say(page, text);
    await page.reload();
    await roomLink(page, "Trip").click();
  }
  await attach(page, { name: "broken.jpg", mimeType: "image/jpeg", buffer: Buffer.from("no picture") });
  await say(page, "refused");
  await composer(page).fill("the next one");
  await button(bubble(page, "refused"), "Edit").click();
  await button(page, "Remove broken.jpg").click();
  await attach(page, await drawPicture(page, 40, 30));
  await composer(page).fill("corrected");

  await act(page, "a tpyo", "Edit");
  await composer(page).fill("a typo");
  await transfer(composer(page), "drop", [await drawPicture(page, 20, 10)]);
  await page.getByText(/Kept for your next message: .20x10.png/).waitFor();
  await page.getByText("Adding…").waitFor({ state: "detached" });
  await leaveAndReturn("meanwhile");
  await holds(page, "a typo");
  await button(page, "Save").click();
  await holds(page, "corrected");
  await inTray(page, ["40×30"]);
  await button(page, "Send").click();
  await becomes(() => stored(aiko, room), ["a typo", "corrected"]);
  await bubble(page, "refused").waitFor({ state: "detached" });
  await holds(page, "the next one");
  await inTray(page, ["20×10"]);
  await button(page, "Remove 20x10.png").click();
  await becomes(() => storedFiles(page), 0);
});

photoTest("two tabs show one draft, and both say what was removed once it is sent", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  const page = await scene.open(aiko, room);
  const other = await scene.tab(page.context(), room);
  await transfer(page.locator(".timeline"), "paste", [], "pasted outside the field");
  const buffer = readFileSync(photo("jpeg_gps_xmp_only_iptc.jpg"));
  await transfer(page.locator("body"), "paste", [{ name: "gps.jpg", mimeType: "image/jpeg", buffer }]);
  await holds(other, "pasted outside the field");
  await button(other, "Remove gps.jpg").waitFor();
  await button(other, "Send").click();
  for (const tab of [page, other]) {
    await bubble(tab, "pasted").getByText("Location removed").waitFor();
    await holds(tab, "");
    await inTray(tab, []);
  }
});

browserTest("Cancel gives a waiting photo back, and says so when it is too late", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  scene.expectErrors(NETWORK_ERRORS);
  const page = await scene.open(aiko, room);
  scene.proxy.down();
  await offline(page);
  await attach(page, await drawPicture(page, 64, 48));
  await say(page, "a caption");
  await composer(page).fill("typed since");
  await button(bubble(page, "a caption"), "Cancel").click();
  await holds(page, "a caption\ntyped since");
  await inTray(page, ["64×48"]);

  scene.proxy.up();
  await nudge(page);
  await online(page);
  const ackLost = scene.proxy.downBefore("clientMessageId");
  await button(page, "Send").click();
  await ackLost;
  await button(bubble(page, "a caption"), "Cancel").click();
  await page.getByText("Too late to cancel").waitFor();
  scene.proxy.up();
  await nudge(page);
  await marked(page, "a caption", "Accepted");
  await holds(page, "");
  assert.deepEqual(await stored(aiko, room), ["a caption\ntyped since"]);
});

browserTest("a renamed file is sent; if storage is full too, it is named and holds nothing up", async (t) => {
  const { scene, aiko, room } = await startTrip(t, { flags: ["--max-upload", "100MiB"] });
  scene.expectErrors(NETWORK_ERRORS);
  const page = await scene.open(aiko, room);
  const path = join(scratch(t), "walk.png");
  writeFileSync(path, (await drawPicture(page, 64, 48)).buffer);
  await attach(page, path);
  renameSync(path, `${path}.renamed`);
  await say(page, "renamed");
  await marked(page, "renamed", "Accepted");

  await page.evaluate(() => {
    const { put } = IDBObjectStore.prototype;
    IDBObjectStore.prototype.put = function (...given) {
      if (this.name === "files") throw new DOMException("The disk is full.", "QuotaExceededError");
      return put.apply(this, given);
    };
  });
  renameSync(`${path}.renamed`, path);
  await attach(page, path);
  await page.getByText(/could not store .walk.png.. Keep this tab open/).waitFor();
  await say(page, "from memory");
  await marked(page, "from memory", "Accepted");
  // One this large is not read into memory either.
  truncateSync(path, 65 << 20);
  await attach(page, path);
  renameSync(path, `${path}.renamed`);
  await say(page, "gone");
  await say(page, "behind it");
  await bubble(page, "gone")
    .getByText(/walk.png.: This file can no longer be read/)
    .waitFor();
  await becomes(() => stored(aiko, room), ["renamed", "from memory", "behind it"]);
});

browserTest("the outbox and drafts of storage version 1 open, and are sent", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  scene.expectErrors(/favicon/);
  const page = await scene.visit("manifest.webmanifest");
  const data = { username: "aiko", password: PASSWORD };
  const { deviceId } = await (await page.request.post(`${scene.url}api/v1/sessions`, { data })).json();
  const pictures = [];
  for (const width of [10, 20, 30]) pictures.push((await drawPicture(page, width, 10)).buffer);
  const uploaded = await aiko.call("POST", "/media", pictures[0]);
  await page.evaluate(
    async ({ roomId, deviceId, pictures, uploaded }) => {
      const opening = indexedDB.open("hagaki:/:aiko", 1);
      opening.onupgradeneeded = () => {
        const outbox = opening.result.createObjectStore("outbox", { keyPath: "id", autoIncrement: true });
        const [photos, drafts] = ["photos", "drafts", "cache"].map((name) => opening.result.createObjectStore(name));
        const blobs = pictures.map((bytes) => new File([new Uint8Array(bytes)], "a.png", { type: "image/png" }));
        const facts = [10, 20, 30].map((width) => ({ name: `${width}.png`, width, height: 10 }));
        const entry = { roomId, deviceId, time: new Date().toISOString() };
        const album = { command: { type: "send", text: "an album" }, photos: facts.slice(0, 2), uploads: [uploaded] };
        outbox.add({ ...entry, key: "first", ...album });
        outbox.add({ ...entry, key: "second", command: { type: "send", text: "words" }, photos: [], uploads: [] });
        photos.put(blobs.slice(0, 2), 1);
        photos.put([], 2);
        drafts.put({ text: "a draft", sensitive: true }, [roomId, "words"]);
        drafts.put([{ ...facts[2], blob: blobs[2] }], [roomId, "photos"]);
      };
      await new Promise((resolve) => (opening.onsuccess = resolve));
      opening.result.close();
    },
    { roomId: room.roomId, deviceId, pictures: pictures.map((one) => [...one]), uploaded },
  );
  await page.goto(`${scene.url}rooms/${room.roomId}`);
  await holds(page, "a draft");
  await inTray(page, ["30×10"]);
  await button(page, "Send").click();
  const brief = ({ text, attachments = [], sensitive }) => [text, attachments.map((one) => one.width), !!sensitive];
  await becomes(
    async () => (await aiko.messages(room)).map(brief),
    [
      ["an album", [10, 20], false],
      ["words", [], false],
      ["a draft", [30], true],
    ],
  );
  assert.equal((await aiko.messages(room))[0].attachments[0].ref, uploaded.ref);
});

browserTest("what another app shares waits in the draft of the room that is chosen", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  const page = await scene.open(aiko, undefined, { serviceWorkers: "allow" });
  await page.evaluate(() => navigator.serviceWorker.ready);
  const { share_target: target } = await (await page.request.get(`${scene.url}manifest.webmanifest`)).json();
  // The system posts a form to the manifest's address. The app's own page may post none.
  await page.goto("about:blank");
  await page.setContent(`<form method="${target.method}" enctype="${target.enctype}" action="${scene.url}${target.action}">
    <input name="${target.params.text}" value="See https://example.org/"><input name="${target.params.url}" value="https://example.org/">
    <input type="file" name="${target.params.files[0].name}"><button>Go</button></form>`);
  await page.locator("[type=file]").setInputFiles(await drawPicture(page, 64, 48));
  await button(page, "Go").click();
  await page.getByRole("dialog", { name: "Share to a room" }).getByText("Trip").click();
  await holds(page, "See https://example.org/");
  await inTray(page, ["64×48"]);
  assert.deepEqual(await stored(aiko, room), []);
  await button(page, "Send").click();
  await marked(page, "See", "Accepted");
  assert.equal((await aiko.messages(room))[0].attachments[0].width, 64);
  await becomes(() => page.evaluate(() => caches.has(`hagaki-share ${document.baseURI}`)), false);
});
