import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { createHmac } from "node:crypto";
import { promisify } from "node:util";
import { bubble, button, startTrip } from "./harness/app.mjs";
import { becomes, browserTest, eventually, program, startPushService } from "./harness/index.mjs";
import { NARROW, checkScreen } from "./harness/media.mjs";
import { confirm, line, openSettings, revealed } from "./harness/settings.mjs";

browserTest("an owner makes and revokes a hook, and members see it come and go", async (t) => {
  if (!program("curl")) return t.skip("needs curl");
  const { scene, aiko, boris, room } = await startTrip(t);
  const [owner, member] = [await scene.open(aiko, room, NARROW), await scene.open(boris, room)];
  for (const page of [owner, member]) await button(page, "Room details").click();
  await button(owner, "Add a hook").tap();
  await checkScreen(owner, "hook-add");
  await owner.keyboard.insertText("<b>Front door</b>");
  await owner.keyboard.press("Enter");
  const command = await owner.getByLabel("A line to try it with").inputValue();
  await checkScreen(owner, "hook-made");
  const url = await revealed(owner, "Hook's address");
  assert.equal((await promisify(execFile)("sh", ["-c", command])).stdout, "ok");
  await bubble(member, "Hello").waitFor();
  await line(member, "<b>Front door</b>")
    .getByText(/Made by .Aiko/)
    .waitFor();
  assert.equal(await member.getByRole("button", { name: /Revoke|Add a hook/ }).count(), 0);

  await line(owner, "Front door").scrollIntoViewIfNeeded();
  await checkScreen(owner, "hook-list");
  await confirm(owner, line(owner, "Front door"), "Revoke");
  await becomes(() => line(member, "Front door").count(), 0);
  assert.equal((await fetch(url, { method: "POST", body: "late" })).status, 404);

  for (let i = 0; i < 20; i++) await aiko.call("POST", `/rooms/${room.roomId}/hooks`, { name: "W".repeat(60) });
  scene.expectErrors(/413.*hooks/);
  const russian = await scene.open(aiko, room, { ...NARROW, locale: "ru" });
  await button(russian, "О комнате").tap();
  await button(russian, "Добавить вебхук").tap();
  await russian.keyboard.insertText("Ещё");
  await russian.keyboard.press("Enter");
  await russian.getByText("Вебхуков в комнате может быть не больше 20.").waitFor();
  await checkScreen(russian, "hook-refused");
});

browserTest("an administrator gives a bot a webhook and sees it fail, and members are told of it", async (t) => {
  const receiver = await startPushService(t);
  const { scene, aiko, boris, room } = await startTrip(t, { flags: ["--push-allow", receiver.origin] });
  const admin = await scene.server.person("root", { admin: true });
  await admin.call("POST", "/admin/bots", { username: "scribe", displayName: "Scribe" });
  await aiko.call("PUT", `/rooms/${room.roomId}/members/scribe`);
  const [page, member] = [await scene.open(admin, undefined, NARROW), await scene.open(boris, room)];
  const warning = member.getByText(/The bot .Scribe. passes this room's messages on/);
  await button(member, "Room details").click();

  await openSettings(page, "Bots");
  await button(page, "Set a webhook").tap();
  scene.expectErrors(/400.*webhook/);
  await page.keyboard.insertText(receiver.origin.replace("http", "ftp"));
  await page.keyboard.press("Enter");
  await page.getByText("The address must be public").waitFor();
  await checkScreen(page, "webhook-refused");
  assert.equal(await warning.count(), 0);
  await page.getByLabel("Address").fill(`${receiver.origin}/events`);
  await page.keyboard.press("Enter");
  const key = Buffer.from((await revealed(page, "Secret")).replace("whsec_", ""), "base64");
  await warning.waitFor();

  receiver.answer.status = 503;
  await aiko.send(room, "passed on");
  await eventually(async () => {
    await button(page, "Check again").tap();
    assert.match(await line(page, receiver.origin).innerText(), /Events waiting: 1\.\s+Last failure: HTTP 503/);
  });
  await checkScreen(page, "webhook-failing");
  const [{ headers, body }] = receiver.received;
  const signed = `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`;
  assert.equal(headers["webhook-signature"], `v1,${createHmac("sha256", key).update(signed).digest("base64")}`);

  await confirm(page, page, "Remove webhook");
  await page.getByText("No webhook").waitFor();
  await warning.waitFor({ state: "detached" });
});
