// Signing in and out, and invitations.

import assert from "node:assert/strict";
import { button, composer, marked, nudge, offline, roomLink, say, startTrip, stored, texts } from "./harness/app.mjs";
import {
  NETWORK_ERRORS,
  PASSWORD,
  becomes,
  browserTest,
  checkAccessible,
  eventually,
  signIn,
  startScene,
} from "./harness/index.mjs";

async function accept(page, username) {
  await page.getByLabel("Username").fill(username);
  await page.getByLabel("Password").fill(PASSWORD);
  await button(page, "Create account").click();
  await button(page, "Not now").click();
}

/** Ends every session of a person but the one that calls the API. */
async function revokeBrowsers(person) {
  const { devices } = await person.call("GET", "/devices");
  for (const { deviceId, current } of devices) if (!current) await person.call("DELETE", `/devices/${deviceId}`);
}

browserTest("the first-start link makes an administrator, whose invitation works once", async (t) => {
  const scene = await startScene(t);
  const link = await eventually(() => scene.server.output.join("\n").match(/#invite=\S+/)[0]);
  const admin = await scene.visit(link);
  await admin.getByRole("heading", { name: "Create an administrator" }).waitFor();
  await checkAccessible(admin);
  await admin.getByLabel("Display name").fill("愛子");
  await accept(admin, "aiko");
  assert.equal(admin.url(), scene.url);
  await admin.getByText("愛子").waitFor();
  await button(admin, "Start a conversation").waitFor();
  await checkAccessible(admin);

  const invitation = await admin.request.post(`${scene.url}api/v1/admin/invitations`, { data: {} });
  const { hash } = new URL((await invitation.json()).url);
  await accept(await scene.visit(hash), "boris");
  scene.expectErrors(/invitations\/check/);
  const late = await scene.visit(hash);
  await late.getByRole("heading", { name: "This invitation is no longer valid" }).waitFor();
});

browserTest("a wrong password is explained, and the right one opens the room that was asked for", async (t) => {
  const { scene, room } = await startTrip(t);
  scene.expectErrors(/status of 401 .*\/sessions$/);
  const page = await scene.visit(`rooms/${room.roomId}`);
  await signIn(page, "aiko", "not the password");
  await page.getByRole("alert").getByText("The username or password is wrong.").waitFor();
  await checkAccessible(page);
  await signIn(page, " Aiko");
  await page.getByRole("heading", { name: "Trip" }).waitFor();
});

browserTest("unsent work outlives the session, and is never sent under another account", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  scene.expectErrors(NETWORK_ERRORS, /status of 401/);
  const page = await scene.open(aiko, room);
  const cut = scene.proxy.downBefore("clientMessageId");
  await say(page, "acked in vain");
  await cut;
  await say(page, "never left");
  await revokeBrowsers(aiko);
  scene.proxy.up();
  await nudge(page);
  await page.getByText("Your session has ended.").waitFor();

  await signIn(page, "boris");
  await say(page, "from Boris");
  await becomes(() => stored(aiko, room), ["acked in vain", "from Boris"]);
  await becomes(() => texts(page), ["acked in vain", "from Boris"]);
  await revokeBrowsers(boris);

  await signIn(page, "AIKO");
  await marked(page, "never left", "Accepted");
  const messages = (await aiko.messages(room)).map(({ actorId, text }) => `${actorId}: ${text}`);
  assert.deepEqual(messages, ["aiko: acked in vain", "boris: from Boris", "aiko: never left"]);
});

browserTest("a tab whose cookie has become another person's sends nothing as them", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  scene.expectErrors(NETWORK_ERRORS);
  const page = await scene.open(aiko, room);
  scene.proxy.down();
  await offline(page);
  await say(page, "Aiko's words");
  await page.request.post(`${scene.server.url}api/v1/sessions`, { data: { username: "boris", password: PASSWORD } });
  scene.proxy.up();
  await nudge(page);
  await page.locator(".sidebar footer").getByText("Boris").waitFor();
  await say(page, "Boris's words");
  await becomes(() => stored(aiko, room), ["Boris's words"]);
});

browserTest("a command whose key belongs to an earlier device waits for the person to decide", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  scene.expectErrors(NETWORK_ERRORS);
  const page = await scene.open(aiko, room);
  scene.proxy.down();
  await offline(page);
  await say(page, "perhaps sent");
  await page.request.post(`${scene.server.url}api/v1/sessions`, { data: { username: "aiko", password: PASSWORD } });
  scene.proxy.up();
  await nudge(page);
  await page.getByText("may have arrived already").waitFor();
  assert.deepEqual(await stored(aiko, room), []);
  await button(page, "Retry").click();
  await becomes(() => stored(aiko, room), ["perhaps sent"]);
});

browserTest("signing out warns of what is unsent, wipes local data, and reaches the other tab", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  const page = await scene.open(aiko, room);
  const other = await scene.tab(page.context(), room);
  await page.bringToFront();
  await composer(page).fill("a draft");
  await button(page, "Settings").click();
  await page.getByRole("tab", { name: "Account" }).click();
  await button(page, "Sign out").click();
  const warning = page.getByRole("dialog", { name: "Sign out?" });
  await checkAccessible(page);
  await button(warning, "Cancel").click();
  await roomLink(other, "Trip").waitFor();

  await button(page, "Sign out").click();
  await button(warning, "Delete and sign out").click();
  for (const tab of [page, other]) await tab.getByLabel("Username").waitFor();
  assert.equal(await other.getByText("Your session has ended.").count(), 0);
  assert.deepEqual(await page.evaluate(() => indexedDB.databases()), []);
  assert.doesNotMatch(await page.evaluate(() => JSON.stringify(localStorage)), /aiko/i);
});
