// Links that let people in.

import assert from "node:assert/strict";
import { button, composer, keptOffline, startTrip } from "./harness/app.mjs";
import {
  NETWORK_ERRORS,
  PASSWORD,
  PHONE,
  becomes,
  browserTest,
  checkAccessible,
  online,
  signIn,
  startPushService,
} from "./harness/index.mjs";

const SMALL_PHONE = { ...PHONE, viewport: { width: 320, height: 640 } };

/** A scene with an administrator's link to the room "Family". */
async function startInvited(t, terms, options) {
  const trip = await startTrip(t, options);
  const root = await trip.scene.server.person("root", { admin: true, displayName: "Rosa" });
  const family = await root.createRoom("Family");
  const { url } = await root.call("POST", `/rooms/${family.roomId}/invitations`, terms);
  return { ...trip, root, family, hash: new URL(url).hash };
}

async function inRoom(scene, page, room) {
  await page.waitForURL(`${scene.url}rooms/${room.roomId}`);
  await online(page);
}

async function fillIn(page, name, username) {
  await page.getByLabel("Display name").fill(name);
  await becomes(() => page.getByLabel("Username").inputValue(), username);
  await page.getByLabel("Password").fill(PASSWORD);
}

browserTest("sign-up keeps what was typed in any language, and says each refusal in it", async (t) => {
  const { scene, family, hash } = await startInvited(t, {}, { path: "/chat/" });
  scene.expectErrors(/40[09].*\/accounts$/);
  const page = await scene.visit(`${hash}).`, SMALL_PHONE);
  await page.getByRole("heading", { name: /Rosa. invites you to .Family/ }).waitFor();
  await page.getByText("At least 8 characters").waitFor();
  await fillIn(page, "Борис", "boris2");
  await checkAccessible(page);
  await button(page, "Русский").click();
  const values = () => page.locator("input").evaluateAll((all) => all.map((one) => one.value));
  assert.deepEqual(await values(), ["Борис", "boris2", PASSWORD]);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);

  for (const [username, told] of [
    ["boris", "Это имя пользователя занято."],
    ["борис", "до 64 латинских букв"],
  ]) {
    await page.getByLabel("Имя пользователя").fill(username);
    await page.keyboard.press("Enter");
    await page.getByRole("alert").getByText(told).waitFor();
  }
  await page.getByLabel("Имя пользователя").fill("borya");
  await page.keyboard.press("Enter");
  await inRoom(scene, page, family);
});

browserTest("a lost answer to Create account signs in when it is pressed again", async (t) => {
  for (const uses of [1, 5]) {
    const { scene, root, family, hash } = await startInvited(t, { uses });
    scene.expectErrors(NETWORK_ERRORS, /40[49].*\/accounts$/);
    const page = await scene.visit(hash);
    await fillIn(page, "Cho", "cho");
    async function loseAnswer(route) {
      await root.call("POST", "/accounts", route.request().postDataJSON());
      await route.abort();
    }
    await page.route("**/accounts", loseAnswer, { times: 1 });
    await button(page, "Create account").click();
    await page.getByRole("alert").getByText(/\w/).waitFor();
    await button(page, "Create account").click();
    await inRoom(scene, page, family);
    assert.equal((await root.call("GET", `/rooms/${family.roomId}`)).members.length, 2);
  }
});

browserTest("a link opened where someone is signed in asks, and signs them out for good", async (t) => {
  const service = await startPushService(t);
  const flags = ["--push-allow", service.origin];
  const { scene, aiko, boris, room, family, hash } = await startInvited(t, {}, { flags });
  await boris.send(room, "for Aiko's eyes");
  const page = await scene.open(aiko, room);
  await keptOffline(page, "for Aiko's eyes");
  await composer(page).fill("a draft");
  const other = await scene.tab(page.context(), room);
  await becomes(() => composer(other).inputValue(), "a draft");
  const { value: token } = (await page.context().cookies()).find(({ name }) => name === "hagaki_session");
  const tablet = Object.assign(Object.create(aiko), { token });
  await tablet.call("PUT", "/device/push", service.subscription);

  await page.goto(scene.url + hash);
  await page.getByText("has unsent messages or drafts").waitFor();
  await checkAccessible(page);
  await tablet.call("GET", "/me");
  await button(page, "Sign out and continue").click();
  await page.getByLabel("Display name").waitFor();
  await other.getByLabel("Username").waitFor();
  await assert.rejects(tablet.call("GET", "/me"), /401/);
  await becomes(() => page.evaluate(() => indexedDB.databases()), []);
  assert.doesNotMatch(await page.evaluate(() => JSON.stringify(localStorage)), /aiko/i);

  await fillIn(page, "Cho", "cho");
  await button(page, "Create account").click();
  await inRoom(scene, page, family);
  // Her other device shows that the message was pushed, and to whom.
  await aiko.call("PUT", "/device/push", { ...service.subscription, endpoint: `${service.origin}/phone` });
  const { messageId } = await boris.send(room, "a later secret");
  const rang = async () => (await aiko.call("GET", `/notifications?messageId=${messageId}`)).decisions;
  await becomes(async () => (await rang()).map(({ deviceId }) => deviceId), [aiko.deviceId]);
});

browserTest("an owner's link admits those who have an account, signed in or not", async (t) => {
  const { scene, aiko, boris } = await startTrip(t);
  scene.expectErrors(/404.*invitations\/check/);
  const [room, cho] = [await aiko.createRoom("Book club"), await scene.server.person("cho")];
  const owner = await scene.open(aiko, room, SMALL_PHONE);
  await button(owner, "Room details").click();
  await button(owner, "Invite with a link").click();
  await owner.getByLabel("Number of people").fill("2");
  await checkAccessible(owner);
  await button(owner, "Create invitation").click();
  const { hash } = new URL(await owner.getByLabel("Invitation link").inputValue());

  const his = await scene.open(boris);
  await his.goto(scene.url + hash);
  await his.getByRole("button", { name: /Join as .Boris/ }).click();
  await inRoom(scene, his, room);
  const hers = await scene.visit(hash);
  await hers.getByText("This link is for people who have an account here.").waitFor();
  await signIn(hers, cho.actorId);
  await inRoom(scene, hers, room);

  // Used up, it still takes a member to the room.
  await hers.goto(scene.url + hash);
  await inRoom(scene, hers, room);
});
