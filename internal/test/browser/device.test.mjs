// What the app asks of a phone: its keyboard, its icon and its share sheet.

import assert from "node:assert/strict";
import { bubble, button, composer, roomLink, startTrip } from "./harness/app.mjs";
import { PHONE, becomes, browserTest } from "./harness/index.mjs";
import { NARROW, checkScreen } from "./harness/media.mjs";

browserTest(
  "the composer and the last message stay above a keyboard that covers the page, as Safari's does",
  async (t) => {
    const { scene, aiko, room } = await startTrip(t);
    await aiko.send(room, "the last word");
    const page = await scene.open(aiko, room, PHONE);
    await bubble(page, "the last word").waitFor();
    const show = (part) =>
      page.evaluate((part) => {
        for (const [name, value] of Object.entries(part)) {
          Object.defineProperty(visualViewport, name, { value, configurable: true });
        }
        visualViewport.dispatchEvent(new Event("resize"));
      }, part);
    for (const offsetTop of [0, 300]) {
      await show({ height: 500, offsetTop });
      for (const part of [page.getByRole("heading", { name: "Trip" }), bubble(page, "the last word"), composer(page)]) {
        const { y, height } = await part.boundingBox();
        assert.ok(y >= offsetTop && y + height <= offsetTop + 500, `${part} is at ${y}`);
      }
    }
    await show({ height: 422, offsetTop: 100, scale: 2 });
    assert.equal((await page.locator(".app").boundingBox()).height, 844, "a pinch reflowed the page");
  },
);

browserTest("the icon counts what is unread, and what another app shares stays on the device", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  const page = await scene.open(boris, undefined, { serviceWorkers: "allow", permissions: ["notifications"] });
  await page.evaluate(() => (navigator.setAppBadge = async (count) => void (window.badge = count)));
  const badge = () => page.evaluate(() => window.badge);
  for (const text of ["one", "two"]) await aiko.send(room, text);
  await becomes(badge, 2);

  // With the app closed, the worker adds each push to the count that the page left.
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  const [worker] = page.context().serviceWorkers();
  scene.expectErrors(/favicon/);
  await page.goto(`${scene.url}readyz`);
  await worker.evaluate(() => {
    navigator.setAppBadge = async (count) => void (self.badges ??= []).push(count);
    for (const silent of [false, true, false]) {
      const data = JSON.stringify({ notification: { title: "Hagaki", silent } });
      self.dispatchEvent(Object.assign(new self.PushEvent("push", { data }), { waitUntil() {} }));
    }
  });
  await becomes(() => worker.evaluate(() => self.badges), [3, 4]);

  const { share_target: target } = await (await fetch(`${scene.url}manifest.webmanifest`)).json();
  await page.evaluate(({ action, method, enctype, params }) => {
    const form = Object.assign(document.createElement("form"), { action, method, enctype });
    form.append(Object.assign(document.createElement("input"), { name: params.text, value: "from another app" }));
    document.body.appendChild(form).submit();
  }, target);
  await page.getByRole("dialog").getByRole("button", { name: "Trip" }).click();
  await becomes(() => composer(page).inputValue(), "from another app");
  assert.equal((await aiko.messages(room)).length, 2);
  await roomLink(page, "Trip").locator(".badge").waitFor({ state: "detached" });
});

browserTest("a toast leaves the tabs of Settings clear, and typing outlasts a look at another tab", async (t) => {
  const { scene, aiko } = await startTrip(t);
  const page = await scene.open(aiko, undefined, NARROW);
  await button(page, "Settings").tap();
  for (const name of ["Account", "Devices", "Account"]) {
    await page.getByRole("tab", { name }).tap();
    if (name === "Account") await page.getByLabel("Display name").pressSequentially("!");
  }
  assert.equal((await page.getByLabel("Display name").inputValue()).replace("Aiko", ""), "!!");
  await page.getByLabel("Display name").press("Enter");
  const [toast, tabs] = [await page.locator(".toast").boundingBox(), await page.getByRole("tablist").boundingBox()];
  assert.ok(toast.y >= tabs.y + tabs.height);
  await checkScreen(page, "toast");
});
