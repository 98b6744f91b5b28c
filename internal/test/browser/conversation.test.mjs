// What two people do with messages, and the marks that say how far each has come.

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
  openMenu,
  roomLink,
  say,
  setAttention,
  startTrip,
  stored,
  texts,
} from "./harness/app.mjs";
import { NETWORK_ERRORS, becomes, browserTest, checkAccessible } from "./harness/index.mjs";

async function startTalking(t) {
  const trip = await startTrip(t);
  return {
    ...trip,
    hers: await trip.scene.open(trip.aiko, trip.room),
    his: await trip.scene.open(trip.boris, trip.room),
  };
}

browserTest("replies, reactions, edits and deletions reach the other person", async (t) => {
  const { hers, his } = await startTalking(t);
  await say(hers, "Meet at nine");
  await act(his, "Meet at nine", "Reply");
  await say(his, "Which gate?");
  const quote = bubble(hers, "Which gate?").locator(".quote");
  await quote.getByText("Meet at nine").waitFor();

  await act(his, "Meet at nine", "👍");
  await button(hers, "👍 1").click();
  await button(his, "👍 2").click();
  await hers.getByRole("button", { name: "👍 1", pressed: true }).waitFor();
  await his.getByRole("button", { name: "👍 1", pressed: false }).waitFor();
  const menu = await openMenu(his, "Meet at nine");
  assert.equal(await menu.getByRole("button", { name: /Edit|Delete/ }).count(), 0);
  await checkAccessible(his);
  await his.keyboard.press("Escape");

  await composer(hers).fill("half a thought");
  await act(hers, "Meet at nine", "Edit");
  await composer(hers).fill("Meet at ten");
  await checkAccessible(hers);
  await composer(hers).press("Enter");
  await bubble(his, "Meet at ten").getByText("edited").waitFor();
  await quote.getByText("Meet at ten").waitFor();
  assert.equal(await composer(hers).inputValue(), "half a thought");

  await act(hers, "Meet at ten", "Delete");
  await button(hers.getByRole("dialog", { name: "Delete for everyone?" }), "Delete").click();
  await becomes(() => texts(his), ["Message deleted", "Which gate?"]);
  assert.doesNotMatch(await his.locator(".main").innerText(), /Meet at|👍/);
});

browserTest("mentions complete, links are safe, and typing and presence show", async (t) => {
  const { hers, his } = await startTalking(t);
  await hers.getByText(/2 members · .Boris. online/).waitFor();
  await composer(hers).pressSequentially("Look, @Bo");
  await his.getByText(/Aiko. is typing/).waitFor();
  await hers.getByRole("option", { name: /Boris/ }).waitFor();
  await checkAccessible(hers);
  await composer(hers).press("Enter");
  await hers.keyboard.insertText("(https://example.com/a_(b)), not javascript:alert(1) or @nobody");
  await composer(hers).press("Enter");

  const message = bubble(his, "Look,");
  await becomes(() => message.locator(".mention.me").allTextContents(), ["@boris"]);
  const links = await message
    .getByRole("link")
    .evaluateAll((all) => all.map(({ href, rel, target }) => [href, rel, target]));
  assert.deepEqual(links, [["https://example.com/a_(b)", "noopener noreferrer", "_blank"]]);
  assert.equal(await his.getByText(/is typing/).count(), 0);
  await his.close();
  await hers.getByText("2 members", { exact: true }).waitFor();
});

browserTest("an Enter that confirms a conversion sends nothing, in a message, a caption or an edit", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  const page = await scene.open(aiko, room);
  async function convertThenSend(text, expected) {
    await composer(page).fill(text);
    await composer(page).dispatchEvent("keydown", { key: "Enter", isComposing: true });
    await composer(page).dispatchEvent("keydown", { key: "Enter", keyCode: 229 });
    await page.keyboard.insertText("。");
    assert.equal(await composer(page).inputValue(), `${text}。`);
    await composer(page).press("Enter");
    await becomes(() => stored(aiko, room), expected);
  }
  await convertThenSend("改札", ["改札。"]);
  await attach(page, await drawPicture(page, 40, 30));
  await convertThenSend("写真", ["改札。", "写真。"]);
  await act(page, "改札", "Edit");
  await convertThenSend("東口", ["東口。", "写真。"]);
});

browserTest("waiting, accepted, delivered and read each need their own witness", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  scene.expectErrors(NETWORK_ERRORS);
  const hers = await scene.open(aiko, room);
  const looks = new Set();
  async function reaches(mark) {
    await marked(hers, "hello", mark);
    looks.add((await bubble(hers, "hello").locator(".mark").screenshot()).toString("base64"));
  }
  scene.proxy.down();
  await offline(hers);
  await say(hers, "hello");
  await hers.getByRole("status").getByText("No connection.").waitFor();
  await checkAccessible(hers);
  await reaches("Waiting");
  scene.proxy.up();
  await nudge(hers);
  await reaches("Accepted");

  const his = await scene.open(boris);
  await reaches("Delivered");
  await setAttention(his, false);
  await roomLink(his, "Trip").click();
  await say(his, "typed blind");
  await bubble(hers, "typed blind").waitFor();
  await say(hers, "still there?");
  await marked(hers, "still there?", "Delivered");
  await setAttention(his, true);
  await reaches("Read");
  assert.equal(looks.size, 4);
  await (await openMenu(hers, "hello")).getByText(/Read by .Boris/).waitFor();
});

browserTest("a person who turns receipts off gives none", async (t) => {
  const { boris, hers, his } = await startTalking(t);
  await boris.call("PATCH", "/me", { receipts: false });
  await say(hers, "unseen");
  await becomes(async () => (await boris.call("GET", "/rooms")).rooms[0].readSeq, 1);
  // His answer follows his receipts on the same socket.
  await say(his, "an answer");
  await marked(his, "an answer", "Read");
  await marked(hers, "unseen", "Accepted");
  await hers.reload();
  await hers.getByText(/Boris. online/).waitFor();
  await marked(hers, "unseen", "Accepted");
});

browserTest("a refused message says why, and can be retried, edited or discarded, clearing nothing else", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  scene.expectErrors(/status of 41[35]/);
  const page = await scene.open(aiko, room);
  const broken = { name: "broken.jpg", mimeType: "image/jpeg", buffer: Buffer.from("not a picture at all") };
  for (const text of ["to edit", "to discard"]) {
    await attach(page, broken);
    await say(page, text);
    await marked(page, text, "Refused");
  }
  let uploads = 0;
  await page.route("**/api/v1/media", (route) =>
    ++uploads === 1
      ? route.fulfill({ status: 413, contentType: "text/html", body: "<h1>413</h1><hr>nginx" })
      : route.continue(),
  );
  await attach(page, await drawPicture(page, 40, 30));
  await say(page, "to retry");
  await bubble(page, "to retry")
    .getByText(/40x30.png.: This is too large for the server\.$/)
    .waitFor();
  await say(page, "passes them");
  await marked(page, "passes them", "Accepted");
  assert.equal(uploads, 1);
  await composer(page).fill("a draft");
  await page.reload();
  assert.match(
    await bubble(page, "to edit").getByRole("alert").innerText(),
    /^Not sent\. .broken\.jpg.: This is not a picture/,
  );
  await checkAccessible(page);

  await button(bubble(page, "to discard"), "Discard").click();
  await button(bubble(page, "to retry"), "Retry").click();
  await marked(page, "to retry", "Accepted");
  await button(bubble(page, "to edit"), "Edit").click();
  await button(page, "Remove broken.jpg").click();
  await say(page, "edited");
  await becomes(() => stored(aiko, room), ["passes them", "to retry", "edited"]);
  await becomes(() => texts(page), ["passes them", "to retry", "edited"]);
  assert.equal(await composer(page).inputValue(), "a draft");

  await composer(page).fill("😀".repeat(8001));
  await button(page, "Send").click();
  await page.getByText("This has 8,001 characters, and a message holds 8,000.").waitFor();
  await say(page, "😀".repeat(8000));
  await marked(page, "😀😀", "Accepted");
});
