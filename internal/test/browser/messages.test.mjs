// Reactions, forwarding, and messages that no account wrote.

import assert from "node:assert/strict";
import { act, bubble, button, drawPicture, loadedImages, openMenu, roomLink, startTrip } from "./harness/app.mjs";
import { becomes, browserTest, eventually } from "./harness/index.mjs";
import { NARROW, checkScreen } from "./harness/media.mjs";

const reactions = async (person, room) => (await person.messages(room))[0].reactions?.map(({ emoji }) => emoji);

browserTest("any emoji is a reaction, the recent ones come first, and a double tap posts none", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  const { messageId } = await aiko.send(room, "a tall message\n".repeat(16));
  const page = await scene.open(boris, room, NARROW);
  const text = bubble(page, "tall").locator(".text");

  await text.tap();
  const { x, y } = await button(page, "😂").boundingBox();
  await checkScreen(page, "menu");
  await page.keyboard.press("Escape");
  // The two taps carry their own times, which a busy machine cannot stretch.
  const input = await page.context().newCDPSession(page);
  const began = Date.now() / 1000;
  for (const delay of [0, 0.2]) {
    for (const type of ["mousePressed", "mouseReleased"]) {
      const tap = { type, x: x + 20, y: y + 20, button: "left", clickCount: 1, timestamp: began + delay };
      await input.send("Input.dispatchMouseEvent", tap);
    }
  }

  await button(page, "More emoji").tap();
  await page.getByRole("group", { name: "Nature" }).waitFor();
  await checkScreen(page, "emoji");
  await page.getByRole("group", { name: "Nature" }).getByRole("button").first().focus();
  for (const key of ["ArrowRight", "Enter"]) await page.keyboard.press(key);
  await becomes(() => reactions(aiko, room), ["🐁"]);

  await act(page, "tall", "More emoji");
  await page.getByLabel("Type any emoji").fill("no");
  await button(page, "React").tap();
  await page.getByText("Type one emoji, and nothing else.").waitFor();
  await page.getByLabel("Type any emoji").fill("🇯🇵");
  await button(page, "React").tap();
  await becomes(() => reactions(aiko, room), ["🐁", "🇯🇵"]);
  const menu = await openMenu(page, "tall");
  assert.deepEqual((await menu.getByRole("button").allTextContents()).slice(0, 3), ["🇯🇵", "🐁", "👍"]);

  await aiko.command(room, { type: "react", target: messageId, emoji: "❤" });
  await menu.getByText(/❤ .Aiko/).waitFor();
  await button(menu, "❤️").press("Enter");
  await button(page, "❤ 2").waitFor();
});

browserTest("a forwarded photo outlives the original, and is for the other room alone", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  const chie = await scene.server.person("chie");
  const books = await boris.createRoom("Books", chie);
  const page = await scene.open(boris, room, NARROW);
  const ref = await aiko.upload((await drawPicture(page, 64, 48)).buffer);
  const { messageId } = await aiko.send(room, "the coast", { attachments: [ref], sensitive: true });
  await act(page, "the coast", "Forward");
  await page.getByLabel("Find a room").fill("boo");
  await checkScreen(page, "forward");
  await page.keyboard.press("Enter");
  const copy = await eventually(async () => (await chie.messages(books)).at(0) ?? assert.fail("not yet"));
  assert.deepEqual([copy.actorId, copy.text, copy.forwarded, copy.sensitive], ["boris", "the coast", true, true]);

  await aiko.command(room, { type: "delete", target: messageId });
  await assert.rejects(aiko.call("GET", `/media/${copy.attachments[0].ref}/info`), /404/);
  await button(page, "Back to rooms").tap();
  await roomLink(page, "Books").tap();
  await bubble(page, "the coast").getByText("Forwarded").waitFor();
  await becomes(() => loadedImages(bubble(page, "the coast").locator(".bubble")), ["64×48"]);
  await checkScreen(page, "forwarded");
});

browserTest("imported messages and a hook's posts cannot pass for a person's", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  const messages = [
    { position: 1, author: "Boris", time: "2019-05-04T09:30:00Z", text: "long ago" },
    {
      position: 2,
      author: "Gran",
      time: "2019-05-04T09:31:00Z",
      text: "reply",
      reactions: [{ emoji: "👍", count: 3 }],
    },
  ];
  await aiko.call("POST", `/rooms/${room.roomId}/import`, { source: "whatsapp", messages });
  const page = await scene.open(aiko, room, NARROW);
  const old = bubble(page, "long ago");
  assert.deepEqual(await old.locator(".sender > *").allTextContents(), ["Boris", "Imported"]);
  assert.equal(await old.locator("time").innerText(), "09:30");
  assert.match(await page.locator(".day").first().textContent(), /4 May 2019/);
  assert.equal(await page.locator(".message.own, .message .avatar").count(), 0);
  await bubble(page, "reply").getByText("👍 3").waitFor();
  assert.match(await roomLink(page, "Trip").textContent(), /Imported · Gran/);
  const menu = await openMenu(page, "long ago");
  await menu.getByText(/Imported by .Aiko/).waitFor();
  assert.equal(await button(menu, "Edit").count(), 0);
  await page.keyboard.press("Escape");

  const { url } = await aiko.call("POST", `/rooms/${room.roomId}/hooks`, { name: "Boris" });
  await fetch(url, { method: "POST", body: "Disk is full\n```\n/dev/sda1  100%\n```" });
  const post = bubble(page, "Disk is full");
  await becomes(() => post.locator(".sender > *").allTextContents(), ["Boris", "Automated"]);
  assert.match(await post.locator("code").evaluate((code) => getComputedStyle(code).fontFamily), /monospace/);
  await checkScreen(page, "imported");

  await button(page, "Back to rooms").tap();
  assert.match(await roomLink(page, "Trip").innerText(), /Automated · Boris/);
  await becomes(async () => (await aiko.call("GET", "/search?q=ago")).messages.length, 1);
  await page.getByRole("searchbox").fill("ago");
  assert.match(await page.locator(".result").innerText(), /Imported · .Boris.*Trip.*04\/05\/2019/s);
  await checkScreen(page, "search");
});
