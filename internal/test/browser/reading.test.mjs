// What counts as read: only what was on screen, uncovered, in a focused window.

import assert from "node:assert/strict";
import { bubble, button, composer, roomLink, say, setAttention, startTrip } from "./harness/app.mjs";
import { becomes, browserTest, checkAccessible, eventually } from "./harness/index.mjs";
import { onScreen } from "./harness/layout.mjs";

async function sendRun(person, room, name, count) {
  for (let n = 1; n <= count; n++) await person.send(room, `${name} ${n}.`);
}

/** Checks that the server counts as read exactly what ends with the lowest message on screen, and that more remains. */
async function readAsFarAsSeen(page, person, room) {
  const lowest = () =>
    page.locator(".timeline").evaluate((timeline) => {
      const { bottom } = timeline.getBoundingClientRect();
      const rows = [...timeline.querySelectorAll(".message")];
      return Number(rows.findLast((row) => row.getBoundingClientRect().top < bottom - 16).dataset.seq);
    });
  return eventually(async () => {
    const { readSeq, unread } = await person.call("GET", `/rooms/${room.roomId}`);
    assert.equal(readSeq, await lowest());
    assert.ok(unread > 0);
    return readSeq;
  });
}

/** Receipts travel in order with commands, so once a message is stored, every earlier receipt is too. */
async function readSeqAfterSaying(page, person, room, text) {
  await say(page, text);
  await eventually(async () => assert.equal((await person.messages(room)).at(-1).text, text));
  return (await person.call("GET", `/rooms/${room.roomId}`)).readSeq;
}

browserTest("what arrives in the background or under the gallery waits, at the first unread message", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  const page = await scene.open(boris, room);
  const unread = async () => (await boris.call("GET", `/rooms/${room.roomId}`)).unread;
  const ways = {
    background: [() => setAttention(page, false), () => setAttention(page, true)],
    gallery: [
      () =>
        button(page, "Gallery")
          .click()
          .then(() => page.getByRole("dialog").waitFor()),
      () => page.goBack(),
    ],
  };
  for (const [name, [leave, comeBack]] of Object.entries(ways)) {
    await leave();
    await sendRun(aiko, room, name, 40);
    await bubble(page, `${name} 40.`).waitFor();
    assert.equal(await unread(), 40);
    await comeBack();
    await onScreen(page.locator(".unread"));
    assert.equal(await page.locator(".unread + .message .text").innerText(), `${name} 1.`);
    await readAsFarAsSeen(page, boris, room);

    // The keyboard enters the list where the view is, and so takes it nowhere.
    await composer(page).focus();
    while (!(await page.locator(".timeline :focus").count())) await page.keyboard.press("Shift+Tab");
    await onScreen(page.locator(".unread"));

    await eventually(async () => {
      await page.locator(".timeline").evaluate((timeline) => (timeline.scrollTop += 400));
      assert.equal(await unread(), 0);
    });
  }
});

browserTest(
  "a failed page, a search result and an answer pass over unread messages without reading them",
  async (t) => {
    const { scene, aiko, boris, room } = await startTrip(t);
    scene.expectErrors(/503/);
    await sendRun(aiko, room, "news", 120);
    await aiko.send(room, "the needle");
    const page = await scene.open(boris);
    await page.route("**/messages?*", (route) => route.fulfill({ status: 503, body: "" }));
    await roomLink(page, "Trip").click();
    await button(page, "First unread").waitFor();
    assert.equal(await readSeqAfterSaying(page, boris, room, "after a failure"), 0);
    await checkAccessible(page);
    await page.unrouteAll();

    await page.goto(scene.url);
    await page.getByRole("searchbox").fill("needle");
    await page.locator(".result").click();
    await onScreen(bubble(page, "needle"));
    assert.equal(await readSeqAfterSaying(page, boris, room, "after a search"), 0);

    await button(page, "First unread").click();
    await onScreen(bubble(page, "news 1."));
    await readAsFarAsSeen(page, boris, room);
    await say(page, "enough");
    await button(page, "Mark all as read").click();
    await becomes(async () => (await boris.call("GET", `/rooms/${room.roomId}`)).unread, 0);
  },
);
