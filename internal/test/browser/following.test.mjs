// Views and dialogs that are open while the room, its people and its messages change.

import assert from "node:assert/strict";
import { act, bubble, button, nudge, offline, openMenu, roomLink, startTrip, texts } from "./harness/app.mjs";
import { NETWORK_ERRORS, becomes, browserTest, checkAccessible, online } from "./harness/index.mjs";

const dialogs = (page) => page.locator("dialog[open]").count();
const plain = async (locator) => (await locator.allInnerTexts()).map((text) => text.replace(/[\u2068\u2069]/g, ""));

browserTest("dialogs follow names and rights, and close when what they are about has gone", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  const admin = await scene.server.person("chie", { admin: true });
  const roomPath = `/rooms/${room.roomId}`;
  const mine = await boris.send(room, "regretted");
  await aiko.send(room, "hello");
  const page = await scene.open(boris, room);

  await act(page, "regretted", "Delete");
  await page.getByRole("dialog", { name: "Delete for everyone?" }).waitFor();
  await aiko.command(room, { type: "delete", target: mine.messageId });
  await becomes(() => dialogs(page), 0);

  await button(page, "Room details").click();
  await page.getByText("History is kept forever.").waitFor();
  await aiko.call("PATCH", roomPath, { name: "Voyage", retentionSeconds: 30 * 86_400 });
  await aiko.call("PATCH", "/me", { displayName: "Aiko Mori" });
  const details = page.getByRole("dialog", { name: "Voyage" });
  await details.getByText("Messages are deleted after 30 days.").waitFor();
  await details.getByText("Aiko Mori").waitFor();
  await becomes(
    () => plain(page.locator(".change")),
    ["Aiko Mori renamed the room to “Voyage”", "Aiko Mori set messages to be deleted after 30 days"],
  );
  assert.equal(await bubble(page, "hello").locator(".sender").innerText(), "Aiko Mori");

  await aiko.call("PUT", `${roomPath}/members/boris`, { role: "owner" });
  await details.getByLabel("Room name").fill("half typed");
  await aiko.call("PATCH", roomPath, { name: "Voyage II" });
  await page.getByRole("dialog", { name: "Voyage II" }).waitFor();
  assert.equal(await page.getByLabel("Room name").inputValue(), "half typed");
  await button(page, "Add people").click();
  await becomes(() => dialogs(page), 2);
  await aiko.call("PUT", `${roomPath}/members/boris`, { role: "member" });
  await becomes(() => dialogs(page), 1);
  await button(page, "Delete room").waitFor({ state: "detached" });
  await admin.call("PATCH", "/admin/people/aiko", { disabled: true });
  await page.getByText("@aiko · account disabled").waitFor();
  await page.keyboard.press("Escape");

  await button(page, "Settings").click();
  await admin.call("PATCH", "/admin/people/boris", { admin: true });
  await page.getByRole("tab", { name: "Storage" }).waitFor();
  await admin.call("PATCH", "/admin/people/boris", { admin: false });
  await page.getByRole("tab", { name: "Storage" }).waitFor({ state: "detached" });
});

browserTest("Back closes the top overlay, and only then leaves the room", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  await aiko.send(room, "hello");
  const page = await scene.open(aiko);
  await roomLink(page, "Trip").click();
  const address = page.url();

  // An overlay that was closed in another way leaves no entry to go back through.
  await openMenu(page, "hello");
  await page.keyboard.press("Escape");
  await act(page, "hello", "Delete");
  await button(page, "Cancel").click();
  await button(page, "Room details").click();
  await button(page, "Add people").click();
  for (const open of [2, 1]) {
    await becomes(() => page.evaluate(() => history.state?.overlays), open);
    await page.goBack();
    await becomes(() => dialogs(page), open - 1);
    assert.equal(page.url(), address);
  }
  await page.goBack();
  await page.getByText("Choose a conversation.").waitFor();

  await page.goForward();
  await act(page, "hello", "Delete");
  await page.evaluate(() => history.go(-2));
  await page.getByText("Choose a conversation.").waitFor();
  assert.equal(await dialogs(page), 0);
});

browserTest("search marks the server's matches, and follows deletions, edits and leaving", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  const books = await aiko.createRoom("Books", boris);
  await aiko.call("PATCH", "/me", { displayName: "W".repeat(100) });
  await aiko.send(books, "a cafe in a novel");
  const [gone, changed] = [await aiko.send(room, "cafe secret"), await aiko.send(room, "cafe at noon")];
  await aiko.send(room, `${"line\n".repeat(120)}at the Café`);
  const page = await scene.open(boris);
  const results = () => page.locator(".result-text").allTextContents();
  await becomes(async () => (await boris.call("GET", "/search?q=cafe")).messages.length, 4);
  await page.getByRole("searchbox").fill("cafe");
  await becomes(() => page.locator(".result mark").allTextContents(), ["Café", "cafe", "cafe", "cafe"]);
  const place = await page.locator(".result").getByText("Books").boundingBox();
  assert.ok(place.width > 30 && place.x + place.width < (await page.locator(".sidebar").boundingBox()).width);

  await aiko.command(room, { type: "delete", target: gone.messageId });
  await aiko.command(room, { type: "edit", target: changed.messageId, text: "tea at noon" });
  await boris.call("DELETE", `/rooms/${books.roomId}/members/boris`);
  await becomes(async () => (await results()).slice(1), ["tea at noon"]);
  await page.getByText("2 results").waitFor();

  await page.locator(".result").first().click();
  const inView = (mark) => mark.getBoundingClientRect().top > 0 && mark.getBoundingClientRect().bottom < innerHeight;
  await becomes(() => page.locator(".message mark").evaluate(inView), true);
});

browserTest("a removal or a deletion leaves a notice until it is dismissed, also after an absence", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  scene.expectErrors(NETWORK_ERRORS);
  const [books, own] = [await aiko.createRoom("Books", boris), await boris.createRoom("His own")];
  const page = await scene.open(boris);
  const notices = () => plain(page.locator(".lasting p"));
  await roomLink(page, "Books").waitFor();
  await boris.call("DELETE", `/rooms/${own.roomId}`);
  await aiko.call("DELETE", `/rooms/${books.roomId}/members/boris`);
  await becomes(notices, ["Aiko removed you from “Books”."]);

  scene.proxy.down();
  await offline(page);
  await aiko.call("DELETE", `/rooms/${room.roomId}`);
  scene.proxy.up();
  await nudge(page);
  const both = ["Aiko removed you from “Books”.", "Aiko deleted “Trip” with all its messages."];
  await becomes(notices, both);
  await checkAccessible(page);
  await page.reload();
  await online(page);
  await becomes(notices, both);
  await button(page, "Dismiss").first().click();
  await becomes(notices, both.slice(1));
});

browserTest("what erases something is asked about, as the server stands and not as the page last saw it", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  scene.expectErrors(/409|503/);
  const roomPath = `/rooms/${room.roomId}`;
  const limit = async () => (await aiko.call("GET", roomPath)).retentionSeconds;
  const page = await scene.open(aiko, room);
  await button(page, "Room details").click();

  await page.route(`**${roomPath}`, (route) =>
    route.request().method() === "PATCH" ? route.fulfill({ status: 503, body: "" }) : route.continue(),
  );
  await page.getByLabel("Keep history").selectOption("7 days");
  await button(page, "Apply").click();
  await button(page, "Delete older messages").click();
  await page.getByRole("alert").getByText("not available").waitFor();
  await page.unrouteAll();
  await button(page, "Apply").click();
  await button(page, "Cancel").click();
  assert.equal(await limit(), 0);

  // Another owner lifts the limit between this page's look at it and its request.
  await aiko.call("PATCH", roomPath, { retentionSeconds: 86_400 });
  await becomes(() => page.getByLabel("Keep history").inputValue(), "86400");
  await page.route("**?confirmed=false", async (route) => {
    await aiko.call("PATCH", roomPath, { retentionSeconds: 0 });
    await route.continue();
  });
  await page.getByLabel("Keep history").selectOption("7 days");
  await button(page, "Apply").click();
  await button(page, "Cancel").click();
  assert.equal(await limit(), 0);

  await button(page, "Leave room").click();
  await page.getByText("until an owner adds you again").waitFor();
  await boris.call("DELETE", `${roomPath}/members/boris`);
  await button(page, "Leave").click();
  await page.getByText("You are the last member.").waitFor();
  await button(page, "Cancel").click();
  await button(page, "Leave room").click();
  await button(page, "Leave and delete").click();
  await becomes(async () => (await aiko.call("GET", "/rooms")).rooms, []);
  assert.equal(await page.locator(".lasting p").count(), 0);
});

browserTest("messages past the history limit vanish, and leave no bubbles", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  for (const text of ["one", "two"]) await aiko.send(room, text);
  const page = await scene.open(boris, room);
  await becomes(() => texts(page), ["one", "two"]);
  await aiko.call("PATCH", `/rooms/${room.roomId}`, { retentionSeconds: 1 });
  await becomes(() => texts(page), []);
  assert.equal(await roomLink(page, "Trip").locator(".room-last").innerText(), "");
});
