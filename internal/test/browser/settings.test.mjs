import assert from "node:assert/strict";
import { act, button, startTrip } from "./harness/app.mjs";
import { NETWORK_ERRORS, PHONE, becomes, browserTest, checkAccessible, startPushService } from "./harness/index.mjs";
import { openSettings, tab } from "./harness/settings.mjs";

const line = (page, text) => page.getByRole("tabpanel").getByRole("listitem").filter({ hasText: text });
const top = (page) => page.getByRole("dialog").last();
const lockScreen = async (page) => (await top(page).locator(".lock-notes").innerText()).split(/\n+/);
const loaded = (page) => becomes(() => page.getByText(/Loading…|読み込み中…|Загрузка…/).count(), 0);
const read = async (scene, page, path) => (await page.request.get(`${scene.url}api/v1${path}`)).json();

browserTest("levels are chosen by keyboard, beside what the server would really send", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  const page = await scene.open(aiko, room);
  const fetched = () => page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
  assert.doesNotMatch((await fetched()).join(), /\/settings\//);

  await button(page, "Settings").press("Enter");
  await becomes(() => lockScreen(page), ["Hagaki", "New message"]);
  assert.deepEqual(await page.getByRole("tab").allInnerTexts(), [
    "Notifications",
    "Quiet hours",
    "What rang",
    "Account",
    "Devices",
  ]);
  for (const key of ["Tab", "Tab", "ArrowDown", "ArrowDown"]) await page.keyboard.press(key);
  await becomes(() => lockScreen(page), ["Hagaki · Test", "This is how a message will look."]);
  await page.locator(".lock-picture").waitFor();
  assert.equal((await read(scene, page, "/device")).level, "preview");

  scene.expectErrors(NETWORK_ERRORS);
  scene.proxy.down();
  await page.keyboard.press("ArrowUp");
  await page.getByText("The server cannot be reached").waitFor();
  await becomes(() => page.getByRole("radio", { name: "Preview" }).isChecked(), true);
  scene.proxy.up();

  await button(line(page, "Trip"), "Change").press("Enter");
  const dialog = page.getByRole("dialog", { name: /Notifications: .?Trip/ });
  await dialog.getByLabel("Limit for everyone in the room").selectOption("Content-free");
  await dialog.getByText("Content-free: the room allows no more.").waitFor();
  await dialog.getByRole("switch", { name: "Mentions only" }).press("Space");
  await dialog.getByRole("radio", { name: "Off" }).check();
  await dialog.getByText("Off: your choice for the room.").waitFor();
  assert.deepEqual(await lockScreen(page), ["No notifications"]);
  await becomes(() => aiko.call("GET", `/rooms/${room.roomId}/notifications`), { level: "none", mentionsOnly: true });
  await checkAccessible(page);
});

browserTest("an ntfy topic comes with its warning, and quiet hours and pushes are explained", async (t) => {
  const service = await startPushService(t);
  const { scene, aiko, boris, room } = await startTrip(t, { flags: ["--push-allow", service.origin] });
  const page = await scene.open(boris, undefined, { timezoneId: "Asia/Tokyo" });
  await openSettings(page, "Notifications");
  await button(page, "Use an ntfy topic").click();
  await page.getByText("The ntfy server can read every notification").waitFor();
  await checkAccessible(page);
  await page.getByLabel("Topic address").fill(` ${service.origin}/boris-topic `);
  await page.keyboard.press("Enter");
  await page.getByText("That server can read them.").waitFor();
  await button(page, "Send a test").click();
  await page.getByText("Accepted for delivery.").waitFor();
  assert.equal(JSON.parse(service.received[0].body).topic, "boris-topic");

  await tab(page, "Quiet hours");
  await button(page, "Add a span").click();
  await page.getByRole("checkbox", { name: "Sat" }).uncheck();
  await button(page, "Save").click();
  const days = ["mon", "tue", "wed", "thu", "fri", "sun"];
  const quiet = () => boris.call("GET", "/me/quiet-hours");
  await becomes(quiet, { timeZone: "Asia/Tokyo", spans: [{ days, from: "22:00", to: "07:00" }] });
  await checkAccessible(page);
  await page.getByRole("checkbox", { name: "Sat" }).check();
  await page.getByLabel("Until").fill("22:00");
  await button(page, "Save").click();
  await becomes(async () => (await quiet()).spans[0].to, "22:00");

  // With no page open, no grace time is waited out.
  const context = page.context();
  await page.close();
  async function settle(text, status) {
    const { messageId } = await aiko.send(room, text);
    const decisions = async () => (await boris.call("GET", `/notifications?messageId=${messageId}`)).decisions;
    await becomes(async () => (await decisions()).find((one) => one.skip !== "no-target").status, status);
  }
  await settle("at night", "skipped");
  await boris.call("PUT", "/me/quiet-hours", { timeZone: "UTC", spans: [] });
  await settle("by day", "delivered");

  const again = await scene.tab(context, room);
  await act(again, "at night", "Why did this ring, or not?");
  await again.getByText("Did not ring. It came in your quiet hours.").waitFor();
  await again.getByText("Did not ring. Push was off on the device.").waitFor();
  await checkAccessible(again);
  await again.keyboard.press("Escape");
  await openSettings(again, "What rang");
  const rang = line(again, "The push service answered 201.");
  await rang.getByText("Content-free: your choice for the device. Nothing of the message left the server.").waitFor();
  await tab(again, "Notifications");
  await button(again, "Turn off").click();
  await again.getByText("Push is off.").waitFor();
});

browserTest("every page is reached by arrow keys, accessible, translated, and fits a phone", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  const admin = await scene.server.person("root", { admin: true, displayName: "W".repeat(60) });
  await aiko.call("PUT", `/rooms/${room.roomId}/members/root`);
  await admin.call("POST", "/admin/invitations", {});
  await admin.call("POST", "/admin/bots", { username: "doorbell" });
  await admin.call("PUT", "/me/quiet-hours", {
    timeZone: "UTC",
    spans: [{ days: ["mon"], from: "22:00", to: "07:00" }],
  });
  for (const [locale, settings, script] of [
    ["en", "Settings", /[a-z]/],
    ["ja", "設定", /\p{Script=Hiragana}/u],
    ["ru", "Настройки", /\p{Script=Cyrillic}/u],
  ]) {
    const page = await scene.open(admin, undefined, { ...PHONE, locale });
    await button(page, settings).click();
    for (let i = 0; i < 9; i++) {
      await page.getByRole("tab", { selected: true }).and(page.getByRole("tab").nth(i)).waitFor();
      await loaded(page);
      const panel = page.getByRole("tabpanel");
      assert.match(await panel.innerText(), script);
      assert.doesNotMatch(await panel.innerText(), /undefined|NaN|[{}]/);
      assert.equal(await panel.evaluate((one) => one.scrollWidth), 390, `${locale}, page ${i}`);
      if (locale === "en") await checkAccessible(page);
      await page.keyboard.press("ArrowRight");
    }
    await page.close();
  }
});
