// The room list, and the life of a room.

import assert from "node:assert/strict";
import {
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
  texts,
} from "./harness/app.mjs";
import { NETWORK_ERRORS, becomes, browserTest, checkAccessible, online } from "./harness/index.mjs";
import { NARROW, checkScreen } from "./harness/media.mjs";

const roomNames = (page) => page.locator(".room .room-name").allTextContents();
const unread = (page, name) => roomLink(page, name).locator(".badge").allTextContents();

async function confirm(page, choice, confirmation) {
  await button(page, choice).click();
  await button(page, confirmation).click();
}

browserTest("the list follows activity and counts what is unread, on every device", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  const books = await aiko.createRoom("Books", boris);
  const [desk, laptop] = [await scene.open(boris), await scene.open(boris)];
  await aiko.send(books, "a novel");
  await aiko.send(room, "one");
  const { messageId } = await aiko.send(room, "two");
  await becomes(() => unread(desk, "Trip"), ["2"]);
  assert.deepEqual(await roomNames(desk), ["Trip", "Books"]);
  assert.equal(await desk.title(), "(3) Hagaki");
  await checkAccessible(desk);

  await aiko.command(room, { type: "delete", target: messageId });
  await becomes(() => unread(desk, "Trip"), ["1"]);
  await aiko.send(books, "a poem");
  await becomes(() => roomNames(desk), ["Books", "Trip"]);
  await roomLink(desk, "Books").getByText("a poem").click();
  for (const page of [desk, laptop]) await becomes(() => unread(page, "Books"), []);

  // Where a content-free notification leads.
  await laptop.goto(`${scene.url}#unread`);
  await laptop.getByRole("heading", { name: "Trip" }).waitFor();
  assert.equal(laptop.url(), `${scene.url}rooms/${room.roomId}`);
});

browserTest("a direct conversation goes by the other person's name", async (t) => {
  const { scene, aiko, boris } = await startTrip(t);
  const [hers, his] = [await scene.open(aiko), await scene.open(boris)];
  await button(hers, "New conversation").click();
  await hers.getByLabel("Find people").fill("BOR");
  await checkAccessible(hers);
  await hers.getByRole("button", { name: /Boris/ }).click();
  await hers.getByRole("heading", { name: "Boris" }).waitFor();
  await say(hers, "just us");
  await roomLink(his, "Aiko").click();
  await becomes(() => texts(his), ["just us"]);
  await hers.locator(".heading").getByText("online").waitFor();
  await button(hers, "Room details").click();
  await hers.getByRole("dialog").getByText("@boris").waitFor();
  assert.equal(await hers.getByRole("button", { name: /Leave|Add people|Remove/ }).count(), 0);
});

browserTest("a room is created, renamed, joined, left and deleted", async (t) => {
  const { scene, aiko, boris } = await startTrip(t);
  // Room details may still be asking for the hooks of a room as it goes.
  scene.expectErrors(/404.*\/hooks$/);
  await scene.server.person("chie", { displayName: "Chie" });
  const [hers, his] = [await scene.open(aiko), await scene.open(boris)];
  await button(hers, "New conversation").click();
  await button(hers, "New room").click();
  await hers.getByLabel("Room name").fill("Garden");
  await hers.getByRole("checkbox", { name: /Boris/ }).check();
  await checkAccessible(hers);
  await button(hers, "Create room").click();
  await roomLink(his, "Garden").click();

  await button(hers, "Room details").click();
  await hers.getByLabel("Room name").fill("Allotment");
  await button(hers, "Save").click();
  await his.getByRole("heading", { name: "Allotment" }).waitFor();

  await button(hers, "Room details").click();
  await hers.getByLabel("Keep history").selectOption("7 days");
  await confirm(hers, "Apply", "Delete older messages");
  await hers.getByRole("dialog").first().waitFor({ state: "detached" });
  const { rooms } = await boris.call("GET", "/rooms");
  assert.equal(rooms.find(({ name }) => name === "Allotment").retentionSeconds, 7 * 86_400);

  await button(hers, "Room details").click();
  await button(hers, "Add people").click();
  await hers.getByRole("checkbox", { name: /Chie/ }).check();
  await button(hers, "Add to room").click();
  await his.getByText(/Aiko.* added .*Chie/).waitFor();
  await his.getByText("3 members").waitFor();
  await hers.getByRole("button", { name: /Manage .Chie/ }).click();
  await button(hers, "Make an owner").click();
  await his.getByText(/Chie.* is now an owner/).waitFor();
  await checkAccessible(hers);
  await hers.getByRole("button", { name: /Manage .Chie/ }).click();
  await button(hers, "Remove from room").click();
  await his.getByText(/Aiko.* removed .*Chie/).waitFor();

  await button(his, "Room details").click();
  assert.equal(await button(his, "Delete room").count(), 0);
  await confirm(his, "Leave room", "Leave");
  await becomes(() => roomNames(his), ["Trip"]);
  await hers.getByText(/Boris.* left/).waitFor();
  await confirm(hers, "Delete room", "Delete");
  await becomes(() => roomNames(hers), ["Trip"]);
});

browserTest("a removed member loses the room, but not what they had written for it", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  scene.expectErrors(NETWORK_ERRORS);
  await aiko.send(room, "private");
  const page = await scene.open(boris, room);
  await bubble(page, "private").waitFor();
  scene.proxy.down();
  await offline(page);
  await say(page, "a long letter");
  await aiko.call("DELETE", `/rooms/${room.roomId}/members/boris`);
  scene.proxy.up();
  await nudge(page);

  await composer(page).waitFor({ state: "detached" });
  assert.deepEqual(await roomNames(page), []);
  await button(page, "Not sent: 1").click();
  await page.getByRole("dialog").getByText("a long letter").waitFor();
  await checkAccessible(page);
  await button(page, "Discard all").click();
  await button(page, "Not sent: 1").waitFor({ state: "detached" });
});

browserTest("a message in a room too quiet to be watched is still counted and delivered", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  for (let n = 0; n < 55; n++) await boris.send(await boris.createRoom(`Room ${n}`), "busier");
  const [hers, his] = [await scene.open(aiko, room), await scene.open(boris)];
  await online(his);
  await becomes(async () => (await roomNames(his)).indexOf("Trip"), 55);
  await say(hers, "hello again");
  await becomes(() => unread(his, "Trip"), ["1"]);
  await marked(hers, "hello again", "Delivered");
});

browserTest("a long list comes in pages, and a change fetches only its room", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  const quiet = await aiko.createRoom("Quiet", boris);
  await aiko.send(quiet, "waiting");
  for (let n = 0; n < 110; n++) await boris.createRoom(`Room ${n}`);
  const page = await scene.open(boris, room);
  await page.getByRole("heading", { name: "Trip" }).waitFor();
  assert.equal((await roomNames(page)).length, 101);
  await becomes(() => page.title(), "(1) Hagaki");

  const asked = [];
  page.on("request", (request) => asked.push(...(request.url().match(/\/rooms\?.*/) ?? [])));
  await aiko.send(quiet, "still waiting");
  await becomes(() => unread(page, "Quiet"), ["2"]);
  assert.equal((await roomNames(page))[0], "Quiet");
  assert.equal(await page.title(), "(2) Hagaki");
  assert.deepEqual([...new Set(asked)], [`/rooms?roomId=${quiet.roomId}`]);
  await button(page, "Show more").click();
  await becomes(async () => (await roomNames(page)).length, 112);
});

browserTest("on a small phone in Russian, a room is made once despite a lost answer, and gets a picture", async (t) => {
  const { scene, aiko, boris } = await startTrip(t);
  scene.expectErrors(NETWORK_ERRORS, /413|415/);
  const [hers, his] = [await scene.open(aiko, undefined, { ...NARROW, locale: "ru" }), await scene.open(boris)];
  await button(hers, "Новый разговор").tap();
  await button(hers, "Новая комната").tap();
  await hers.getByLabel("Название комнаты").fill("д".repeat(101));
  await hers.getByLabel("Найти по имени").fill("bor");
  await hers.keyboard.press("Enter");
  assert.equal(await hers.getByRole("checkbox", { name: /Boris/ }).isChecked(), true);
  await button(hers, "Создать комнату").tap();
  assert.match(await hers.locator("[role=alert]:not(:empty)").innerText(), /^[^a-z]*100[^a-z]*$/i);
  await checkScreen(hers, "new-room");

  await hers.getByLabel("Название комнаты").fill("Дача");
  await hers.route("**/api/v1/rooms", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await button(hers, "Создать комнату").tap();
  await hers.getByText("Сервер недоступен").waitFor();
  await button(hers, "Создать комнату").tap();
  await hers.getByRole("heading", { name: "Дача" }).waitFor();
  assert.equal((await boris.call("GET", "/rooms")).rooms.length, 2);

  await button(hers, "О комнате").tap();
  const chooser = hers.getByRole("dialog").locator("input[type=file]");
  await chooser.setInputFiles({ name: "a.png", mimeType: "image/png", buffer: Buffer.from("not a picture") });
  await hers.getByText(/не может прочитать/).waitFor();
  await chooser.setInputFiles(await drawPicture(hers, 64, 48));
  await becomes(() => loadedImages(roomLink(his, "Дача")), ["64×48"]);
  const [heading, add] = [hers.getByRole("heading", { name: "Участники" }), button(hers, "Добавить участников")];
  assert.equal(await heading.evaluate((one) => one.scrollWidth > one.clientWidth), false);
  const [left, right] = [await heading.boundingBox(), await add.boundingBox()];
  assert.ok(left.x + left.width <= right.x || left.y + left.height <= right.y);
  await checkScreen(hers, "details");
  await button(hers, "Убрать фото").tap();
  await becomes(() => loadedImages(roomLink(his, "Дача")), []);

  await button(his, "Settings").click();
  await his.getByRole("tab", { name: "Account" }).click();
  await his
    .getByRole("dialog")
    .locator("input[type=file]")
    .setInputFiles(await drawPicture(his, 32, 32));
  await becomes(() => loadedImages(hers.locator(".members")), ["32×32"]);
});
