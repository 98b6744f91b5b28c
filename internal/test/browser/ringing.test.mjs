// Getting a device to ring, and being told when it will not.

import assert from "node:assert/strict";
import { button, roomLink, startTrip } from "./harness/app.mjs";
import { PASSWORD, becomes, browserTest, online, signIn, startPushService } from "./harness/index.mjs";
import { NARROW, checkScreen } from "./harness/media.mjs";
import { INSTALLED, asDevice, standInPushManager } from "./harness/push.mjs";
import { line, openSettings, tab } from "./harness/settings.mjs";

const IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_4 like Mac OS X) AppleWebKit/605.1.15 Safari/604.1";

const guide = (page) => page.locator("dialog.guide");
const note = (page) => page.locator(".silence").allInnerTexts();
const onward = (page) => guide(page).locator(".button.primary");

async function startService(t, ...flags) {
  const service = await startPushService(t);
  return { service, ...(await startTrip(t, { flags: ["--push-allow", service.origin, ...flags] })) };
}

/** A device that can subscribe, on which the person has just joined unless `prepare` says otherwise. */
async function arrive({ scene, service, boris }, options, prepare = joined) {
  const page = await scene.open(boris, undefined, { ...INSTALLED, ...options });
  await page.addInitScript(standInPushManager, service.subscription);
  await page.addInitScript(prepare);
  await page.reload();
  return page;
}

function joined() {
  sessionStorage.setItem("hagaki:/:joined", "yes");
}

browserTest("the guide leads to a test ring by touch, in each language", async (t) => {
  const world = await startService(t);
  for (const locale of ["en", "ja", "ru"]) {
    const page = await arrive(world, { ...NARROW, locale });
    await onward(page).waitFor();
    await checkScreen(page, `guide-allow-${locale}`);
    await onward(page).tap();
    await guide(page).getByRole("radio").nth(2).tap();
    await guide(page).locator(".lock-notes", { hasText: "·" }).waitFor();
    await checkScreen(page, `guide-choose-${locale}`);
    await onward(page).tap();
    await guide(page).getByRole("radio").first().waitFor({ state: "detached" });
    await checkScreen(page, `guide-listen-${locale}`);
    await onward(page).tap();
    await guide(page).waitFor({ state: "detached" });
    assert.equal(world.service.received.splice(0).length, 1);
    assert.equal((await asDevice(world.scene, page, "GET", "/device")).level, "sender");
    assert.deepEqual(await note(page), []);
    await page.close();
  }
});

browserTest("an iPhone is sent to the Home Screen first, where the guide goes on by keyboard", async (t) => {
  const world = await startService(t);
  const safari = await arrive(world, { ...NARROW, userAgent: IPHONE }, () => {
    sessionStorage.setItem("hagaki:/:joined", "yes");
    delete window.PushManager;
  });
  await guide(safari).getByText("Choose Add to Home Screen.").waitFor();
  await checkScreen(safari, "guide-install");
  await button(safari, "Got it").tap();
  await guide(safari).waitFor({ state: "detached" });
  await safari.reload();
  await safari.getByRole("button", { name: /This device will not ring/ }).waitFor();
  await checkScreen(safari, "will-not-ring");
  assert.equal(await guide(safari).count(), 0);
  await safari.locator(".silence").tap();
  await button(safari, "Got it").waitFor();

  const installed = await arrive(world, { userAgent: IPHONE }, () => {
    const match = window.matchMedia;
    window.matchMedia = (query) => match(query.includes("standalone") ? "all" : query);
  });
  await onward(installed).waitFor();
  for (const key of ["Tab", "Tab", "Enter"]) await installed.keyboard.press(key);
  await installed.getByRole("radio", { name: "Content-free" }).waitFor();
  Object.assign(world.service.answer, { status: 403, reason: "BadJwtToken" });
  for (const key of ["Tab", "Tab", "Enter"]) await installed.keyboard.press(key);
  await installed.getByText(/The push service answered 403\. It said: “.BadJwtToken.”/).waitFor();
});

browserTest("push resumes after a change of password, here or elsewhere, and after a 410", async (t) => {
  const world = await startService(t);
  const { scene, service, boris } = world;
  const page = await arrive(world, {}, () => {});
  const target = async () => (await asDevice(scene, page, "GET", "/device")).push?.type;
  await button(page, "Settings").click();
  await button(page, "Turn on push").click();
  await button(page, "Send a test").waitFor();

  scene.expectErrors(/401/);
  await boris.call("PUT", "/me/password", { current: PASSWORD, password: "a better password" });
  await signIn(page, "boris", "a better password");
  await online(page);
  await becomes(target, "webpush");

  await asDevice(scene, page, "PUT", "/me/password", { current: "a better password", password: PASSWORD });
  await becomes(target, "webpush");

  service.answer.status = 410;
  assert.equal((await asDevice(scene, page, "POST", "/device/push/test")).failure, "target-gone");
  await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
  await becomes(target, "webpush");
  await becomes(() => note(page), []);
});

browserTest("an ntfy topic that is refused or lost is said to be, in the person's language", async (t) => {
  const { scene, service, aiko, boris, room } = await startService(t, "--push-grace", "0s");
  const page = await scene.open(boris, undefined, { locale: "ru" });
  await button(page, "Настройки").click();
  await button(page, "Использовать тему ntfy").click();
  scene.expectErrors(/400.*device\/push/);
  await page.getByLabel("Адрес темы").fill(`${service.origin}/не тема`);
  await page.keyboard.press("Enter");
  await page.getByText("Сервер не может туда отправлять.").waitFor();
  await page.getByLabel("Адрес темы").fill(`${service.origin}/topic`);
  await page.keyboard.press("Enter");
  await page.getByText("Уведомления идут в тему ntfy").waitFor();
  assert.deepEqual(await note(page), []);

  service.answer.status = 404;
  await aiko.send(room, "unheard");
  await becomes(async () => (await asDevice(scene, page, "GET", "/device")).pushLost, "target-gone");
  await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
  await page.getByText("тема ntfy больше не знает это устройство").waitFor();
  assert.match((await note(page))[0], /больше не приходят/);
});

browserTest("quiet hours say what a span means, keep an edit, and show in the preview", async (t) => {
  const { scene, boris, room } = await startTrip(t);
  const page = await scene.open(boris, undefined, { ...NARROW, locale: "en-US" });
  await openSettings(page, "Quiet hours");
  await button(page, "Add a span").tap();
  await page.getByText("Quiet for 9 hours, into the next day.").waitFor();
  await page.getByLabel("Until").fill("22:00");
  await page.getByText("nothing will ring for a full 24 hours").waitFor();
  await checkScreen(page, "quiet-hours");

  await page.reload();
  await openSettings(page, "Quiet hours");
  await page.getByText("These changes are not saved yet.").waitFor();
  assert.equal(await page.getByLabel("Until").inputValue(), "22:00");
  assert.deepEqual((await boris.call("GET", "/me/quiet-hours")).spans, []);
  await button(page, "Save").tap();
  await page.getByText("Quiet hours saved.").waitFor();
  await button(page, "Remove this span").tap();
  await button(page, "Discard changes").tap();
  await page.getByLabel("Until").waitFor();

  await tab(page, "Notifications");
  await page.getByText("This would not ring now: it is within your quiet hours.").waitFor();
  await button(line(page, "Trip"), "Change").tap();
  await page.getByRole("switch", { name: "Mentions only" }).tap();
  await page.getByText("This would not ring: only mentions and replies to you do.").waitFor();
  await checkScreen(page, "room-notifications");

  const marks = () => roomLink(page, "Trip").getByRole("img", { name: "Notifications off" }).count();
  assert.equal(await marks(), 0);
  await boris.call("PUT", `/rooms/${room.roomId}/notifications`, { level: "none" });
  await becomes(marks, 1);
  await line(page, "Trip").getByText("Off · Mentions only").waitFor();
});

browserTest("settings say whether a device is covered, among how many, and at what cost", async (t) => {
  const world = await startService(t, "--push-cover", "--push-slot", "1s", "--push-grace", "0s");
  const { scene, service, aiko, room } = world;
  await aiko.call("PUT", "/device/push", service.subscription);
  const page = await arrive(world, NARROW, () => {});
  await button(page, "Settings").tap();
  await page.getByText("Only a device with Web Push on can be covered.").waitFor();
  await button(page, "Turn on push").tap();
  await page.getByText("This device is covered, as one of 2.").waitFor();
  await aiko.send(room, "one round");
  await becomes(() => service.received.length, 2);
  await page.getByRole("switch", { name: "Cover this device" }).tap();
  await page.getByText(/This device is not covered.* Covered devices: 1\./).waitFor();
  await page.getByText("in the last day: 1, of at most 86,400.").waitFor();
  assert.equal((await asDevice(scene, page, "GET", "/device")).cover.covered, false);
  await checkScreen(page, "cover");
});
