// Nothing that a person has written is lost, repeated or reordered.

import assert from "node:assert/strict";
import {
  act,
  attach,
  bubble,
  button,
  composer,
  drawPicture,
  marked,
  nudge,
  offline,
  recordCommands,
  roomLink,
  say,
  startTrip,
  stored,
  texts,
} from "./harness/app.mjs";
import { NETWORK_ERRORS, becomes, browserTest, eventually, online } from "./harness/index.mjs";

/** Aiko's page, in "Trip", with a second room "Books" in her list. */
async function startWriting(t) {
  const trip = await startTrip(t);
  trip.scene.expectErrors(NETWORK_ERRORS);
  const books = await trip.aiko.createRoom("Books");
  const page = await trip.scene.open(trip.aiko, trip.room);
  await composer(page).waitFor();
  return { ...trip, books, page };
}

browserTest(
  "what is queued in two rooms while the server is down arrives once, after the tab is reopened",
  async (t) => {
    const { scene, aiko, room, books, page } = await startWriting(t);
    await scene.server.stop();
    await offline(page);
    await say(page, "first");
    await say(page, "second");
    await roomLink(page, "Books").click();
    await attach(page, await drawPicture(page, 64, 48));
    await say(page, "a cover");
    await page.close();

    await scene.server.start();
    const tabs = await Promise.all([scene.tab(page.context(), room), scene.tab(page.context(), books)]);
    await marked(tabs[0], "second", "Accepted");
    await marked(tabs[1], "a cover", "Accepted");
    assert.deepEqual(await stored(aiko, room), ["first", "second"]);
    const covers = (await aiko.messages(books)).map(({ text, attachments }) => [text, attachments[0].width]);
    assert.deepEqual(covers, [["a cover", 64]]);
    await becomes(() => texts(tabs[0]), ["first", "second"]);
  },
);

browserTest("two open tabs share one queue, and send each command once", async (t) => {
  const { scene, aiko, room, page } = await startWriting(t);
  const tabs = [page, await scene.tab(page.context(), room)];
  const requests = tabs.map((tab) => recordCommands(tab, "send"));
  scene.proxy.down();
  await Promise.all(tabs.map(offline));
  const written = ["one", "two", "three", "four"];
  for (const [n, text] of written.entries()) await say(tabs[n % 2], text);
  for (const tab of tabs) await becomes(() => texts(tab), written);
  scene.proxy.up();
  await Promise.all(tabs.map(nudge));
  for (const tab of tabs) await marked(tab, "four", "Accepted");
  assert.deepEqual(await stored(aiko, room), written);
  assert.equal(requests.flat().length, written.length);
});

browserTest("a stalled photo holds up only its own room, until it is cancelled", async (t) => {
  const { aiko, room, books, page } = await startWriting(t);
  await page.route("**/api/v1/media", () => {});
  await attach(page, await drawPicture(page, 64, 48));
  await say(page, "stalls");
  await say(page, "after it");
  await say(page, "last");
  await roomLink(page, "Books").click();
  await say(page, "elsewhere");
  await becomes(() => stored(aiko, books), ["elsewhere"]);
  assert.deepEqual(await stored(aiko, room), []);

  await roomLink(page, "Trip").click();
  await bubble(page, "stalls").getByRole("progressbar").waitFor();
  await button(bubble(page, "stalls"), "Cancel").click();
  await becomes(() => stored(aiko, room), ["after it", "last"]);
  await becomes(() => texts(page), ["after it", "last"]);
});

browserTest("cancelling an album takes back the photos already uploaded", async (t) => {
  const { aiko, page } = await startWriting(t);
  let uploads = 0;
  await page.route("**/api/v1/media", (route) => ++uploads === 1 && route.continue());
  const first = page.waitForResponse("**/api/v1/media");
  await attach(page, await drawPicture(page, 64, 48), await drawPicture(page, 48, 64));
  await say(page, "second thoughts");
  const { ref } = await (await first).json();
  await becomes(() => uploads, 2);
  await aiko.call("HEAD", `/media/${ref}`);
  await button(bubble(page, "second thoughts"), "Cancel").click();
  await eventually(() => assert.rejects(aiko.call("HEAD", `/media/${ref}`), /404/));
});

browserTest("a photo that has gone from the server before its message is uploaded again", async (t) => {
  const { scene, aiko, room, page } = await startWriting(t);
  scene.expectErrors(/status of 404/);
  let uploads = 0;
  await page.route("**/api/v1/media", (route) =>
    ++uploads > 1 ? route.continue() : route.fulfill({ status: 201, json: gone }),
  );
  const picture = await drawPicture(page, 64, 48);
  const gone = await aiko.call("POST", "/media", picture.buffer);
  await aiko.call("DELETE", `/media/${gone.ref}`);
  await attach(page, picture);
  await say(page, "late");
  await marked(page, "late", "Accepted");
  assert.equal(uploads, 2);
  assert.equal((await aiko.messages(room))[0].attachments[0].width, 64);
});

browserTest("a room takes 20 waiting commands, and then says so and keeps the draft", async (t) => {
  const { scene, aiko, room, page } = await startWriting(t);
  await say(page, "sent");
  await marked(page, "sent", "Accepted");
  scene.proxy.down();
  await offline(page);
  await act(page, "sent", "🎉");
  await button(page, "🎉 1").waitFor();
  await marked(page, "sent", "Waiting");
  const queued = Array.from({ length: 19 }, (_, n) => `number ${n}.`);
  await composer(page).focus();
  for (const text of queued) await page.keyboard.insertText(text).then(() => page.keyboard.press("Enter"));
  await composer(page).fill("one too many");
  await composer(page).press("Enter");
  await page.getByRole("alert").getByText("20 messages are already waiting").waitFor();
  assert.equal(await composer(page).inputValue(), "one too many");

  scene.proxy.up();
  await nudge(page);
  await becomes(() => stored(aiko, room), ["sent", ...queued]);
  await page.getByText("20 messages are already waiting").waitFor({ state: "detached" });
  assert.equal(await composer(page).inputValue(), "one too many");
});

browserTest("each room keeps its own draft, with its photos, across a reload", async (t) => {
  const { aiko, room, books, page } = await startWriting(t);
  await attach(page, await drawPicture(page, 64, 48));
  await composer(page).fill("for the trip");
  await page.getByRole("switch", { name: "Sensitive" }).click();
  await roomLink(page, "Books").click();
  assert.equal(await composer(page).inputValue(), "");
  await say(page, "for the books");
  await page.reload();
  await online(page);
  assert.equal(await composer(page).inputValue(), "");
  await roomLink(page, "Trip").click();
  await becomes(() => composer(page).inputValue(), "for the trip");
  assert.deepEqual(await stored(aiko, room), []);

  await button(page, "Send").click();
  await marked(page, "for the trip", "Accepted");
  const [{ sensitive, attachments }] = await aiko.messages(room);
  assert.deepEqual([sensitive, attachments.length], [true, 1]);
  assert.deepEqual(await stored(aiko, books), ["for the books"]);
  await page.getByRole("switch", { name: "Sensitive", checked: false }).waitFor();
});

browserTest("a connection that dies in silence is found by ping, and resumed from the cursor", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  await boris.send(room, "before");
  const page = await scene.open(aiko, room);
  await page.clock.install();
  await page.reload();
  await page.getByText("2 members").waitFor();
  await bubble(page, "before").waitFor();
  const resumes = recordCommands(page, "resume");
  scene.proxy.silence();
  await boris.send(room, "unheard");
  await page.clock.runFor(31_000);
  await becomes(() => texts(page), ["before", "unheard"]);
  assert.equal(resumes[0].after, 1);
});
