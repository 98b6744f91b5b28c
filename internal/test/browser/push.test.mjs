// Headless Chromium has no push service and no tray to tap. So the notifier's real payloads are
// read from the device's feed and handed to the worker over DevTools, a tap is an event dispatched
// in the worker, and PushManager is a stand-in. The Firefox test covers subscribing and decrypting.

import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import {
  bubble,
  button,
  drawPicture,
  keptOffline,
  loadedImages,
  offline,
  roomLink,
  startTrip,
} from "./harness/app.mjs";
import {
  LAN_NAME,
  NETWORK_ERRORS,
  becomes,
  browserTest,
  checkAccessible,
  eventually,
  online,
  signIn,
  startPushService,
} from "./harness/index.mjs";
import { INSTALLED, asDevice, standInPushManager } from "./harness/push.mjs";

const controlled = (page) => becomes(() => page.evaluate(() => Boolean(navigator.serviceWorker.controller)), true);

/** The operating system's side of a page's profile. */
async function openTray(t, scene, page) {
  await controlled(page);
  const context = page.context();
  const [worker] = context.serviceWorkers();
  const devtools = await context.newCDPSession(await context.newPage());
  const registered = new Promise((resolve) => {
    devtools.on("ServiceWorker.workerRegistrationUpdated", ({ registrations: [one] }) => one && resolve(one));
  });
  await devtools.send("ServiceWorker.enable");
  const { registrationId } = await registered;
  const push = (data) =>
    devtools.send("ServiceWorker.deliverPushMessage", { origin: new URL(scene.url).origin, registrationId, data });

  const { value } = (await context.cookies()).find(({ name }) => name === "hagaki_session");
  const feed = await fetch(`${scene.server.url}events`, { headers: { Authorization: `Bearer ${value}` } });
  const input = Readable.fromWeb(feed.body);
  createInterface({ input })
    .on("line", (line) => line.startsWith("data:") && push(line.slice(5)))
    .on("error", () => {});
  t.after(() => input.destroy());

  // Reading the tray while a notification is being shown makes Chromium forget that notification.
  await worker.evaluate(() => {
    const show = self.registration.showNotification.bind(self.registration);
    self.registration.showNotification = (...args) => (self.showing = show(...args));
  });
  const shown = () =>
    worker.evaluate(async () => {
      await self.showing;
      const all = await self.registration.getNotifications();
      if (all.some(({ icon, badge }) => !`${icon} ${badge}`.match(/^data:.* data:/))) throw new Error("a fetched icon");
      return all.map(({ title, body, image, tag, renotify }) => ({ title, body, image, tag, renotify }));
    });
  const bodies = async () => (await shown()).map((one) => one.body).sort();

  /** Gives the address of the window that the worker opens, if it opens one. */
  const tap = (tag) =>
    worker.evaluate(async (tag) => {
      let opened;
      // Both need a real tap.
      self.clients.openWindow = async (url) => (opened = url);
      self.WindowClient.prototype.focus = async () => {};
      const [notification] = await self.registration.getNotifications({ tag });
      const event = new self.NotificationEvent("notificationclick", { notification });
      await new Promise((waitUntil) => self.dispatchEvent(Object.assign(event, { waitUntil })));
      return opened;
    }, tag);
  return { push, shown, bodies, tap, worker };
}

/** Boris has "Home" open, and is also in "Trip" and "Work". */
async function startRooms(t, options, path) {
  const flags = ["--push-grace", "0s", "--log-level", "debug"];
  const { scene, aiko, boris, room: trip } = await startTrip(t, { flags, path });
  const [work, home] = [await aiko.createRoom("Work", boris), await aiko.createRoom("Home", boris)];
  return { scene, aiko, trip, work, home, page: await scene.open(boris, home, options) };
}

const isOpen = (scene, page, room) => page.waitForURL(`${scene.url}rooms/${room.roomId}`);

browserTest("a preview shows its picture, a tap opens its room, and opening a room closes its own", async (t) => {
  const { scene, aiko, trip, work, page } = await startRooms(t, INSTALLED, "/chat/");
  await asDevice(scene, page, "PATCH", "/device", { level: "preview" });
  const tray = await openTray(t, scene, page);
  const ref = await aiko.upload((await drawPicture(page, 640, 480)).buffer);
  const context = page.context();
  await page.close();

  await aiko.send(trip, "The gates", { attachments: [ref] });
  const image = `${scene.url}api/v1/media/${ref}?size=tiny`;
  const tag = `room-${trip.roomId}`;
  await becomes(tray.shown, [{ title: "Aiko · Trip", body: "The gates", image, tag, renotify: true }]);
  // No page is open, so this is the browser fetching the picture for the notification, with its session.
  await eventually(() => assert.match(scene.server.output.join("\n"), /GET \/api\/v1\/media\/.* status=200/));
  assert.equal(await tray.tap(tag), `${scene.url}rooms/${trip.roomId}`);

  await aiko.send(trip, "one");
  await becomes(tray.bodies, ["one"]);
  await aiko.send(work, "two");
  await becomes(tray.bodies, ["one", "two"]);
  const again = await scene.tab(context);
  await roomLink(again, "Work").click();
  await becomes(tray.bodies, ["one"]);
  assert.equal(await tray.tap(tag), undefined);
  await isOpen(scene, again, trip);
  await again.close();

  const { messageId } = await aiko.send(trip, "regretted");
  await becomes(tray.bodies, ["regretted"]);
  await aiko.command(trip, { type: "delete", target: messageId });
  await scene.tab(context);
  await becomes(tray.bodies, []);
});

browserTest("a content-free tap opens the newest unread room, and no push goes unshown", async (t) => {
  const { scene, aiko, trip, work, page } = await startRooms(t, INSTALLED);
  const tray = await openTray(t, scene, page);
  const contentFree = [{ title: "Hagaki", body: "New message", image: "", tag: "hagaki", renotify: true }];
  // As a page that sleeps in the background, this one hears of neither message.
  scene.proxy.silence();
  await aiko.send(trip, "older");
  await aiko.send(work, "newer");
  await becomes(tray.shown, contentFree);
  await tray.tap("hagaki");
  await isOpen(scene, page, work);
  const context = page.context();
  await page.close();

  await aiko.send(trip, "newest");
  await becomes(tray.shown, contentFree);
  const opened = await context.newPage();
  await opened.goto(await tray.tap("hagaki"));
  await isOpen(scene, opened, trip);
  await bubble(opened, "newest").waitFor();

  await tray.push("not JSON");
  await becomes(tray.shown, [{ ...contentFree[0], body: "" }]);
});

browserTest("cover makes no sound, replaces no message, counts for nothing, and leaves one entry", async (t) => {
  const { scene, aiko, trip, page } = await startRooms(t, INSTALLED);
  const tray = await openTray(t, scene, page);
  const context = page.context();
  await page.close();
  await tray.worker.evaluate(() => {
    const show = self.registration.showNotification;
    Object.assign(self, { asked: [], badges: [] });
    self.registration.showNotification = (title, options) => (self.asked.push(options), show(title, options));
    self.navigator.setAppBadge = async (count) => self.badges.push(count);
  });
  const loud = () => tray.worker.evaluate(() => self.asked.map(({ silent, renotify }) => !silent || renotify));
  const notification = { title: "Hagaki", body: "Cover", tag: "hagaki-cover", navigate: scene.url, silent: true };
  const cover = () => tray.push(JSON.stringify({ web_push: 8030, notification }));

  await cover();
  await becomes(tray.bodies, ["Cover"]);
  await aiko.send(trip, "real");
  await becomes(loud, [false, true]);
  for (let i = 0; i < 20; i++) await cover();
  await becomes(loud, [false, true, ...Array(20).fill(false)]);
  await becomes(tray.bodies, ["Cover", "New message"]);
  await becomes(() => tray.worker.evaluate(() => self.badges), [1]);

  await scene.tab(context);
  await becomes(tray.bodies, ["New message"]);
});

browserTest("a visible page shows more than the device is given, under everyone else's limits", async (t) => {
  const { scene, aiko, trip, work, home, page } = await startRooms(t);
  // A notice leaves by itself, which a slow machine would otherwise race.
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 10_000);
  const notices = async () => (await page.locator(".notice").allInnerTexts()).map((text) => text.split(/\n+/));
  const ref = await aiko.upload((await drawPicture(page, 640, 480)).buffer);
  await aiko.send(home, "in the open room");
  await aiko.send(trip, "<i>The gates</i>", { attachments: [ref] });
  await becomes(notices, [["Aiko · Trip", "<i>The gates</i>"]]);
  await becomes(() => loadedImages(page.locator(".notice")), ["256×192"]);
  await page.clock.runFor(8000);
  await becomes(notices, []);

  await aiko.send(work, "a secret", { sensitive: true });
  await becomes(notices, [["Hagaki", "New message"]]);
  await button(page.locator(".notice"), "Close").click();
  await aiko.call("PATCH", `/rooms/${work.roomId}`, { maxLevel: "sender" });
  await aiko.send(work, "for the room only");
  await becomes(async () => (await notices()).flat().includes("Aiko · Work"), true);
  assert.doesNotMatch(await page.locator(".notices").innerText(), /room only/);

  await page.locator(".notice").hover();
  await page.clock.resume();
  await checkAccessible(page);
  await page.getByRole("button", { name: /Aiko · Work/ }).click();
  await isOpen(scene, page, work);

  await aiko.send(trip, "until the screen locks");
  await page.locator(".notice").waitFor();
  const left = await page.evaluate(() => {
    Object.defineProperty(document, "hidden", { value: true });
    document.dispatchEvent(new Event("visibilitychange"));
    return document.querySelectorAll(".notice").length;
  });
  assert.equal(left, 0);
});

browserTest("the app is installable, opens offline, and stores no media or API answer", async (t) => {
  const { scene, aiko, home, page } = await startRooms(t, INSTALLED, "/chat/");
  await controlled(page);
  await aiko.send(home, "kept", { attachments: [await aiko.upload((await drawPicture(page, 64, 48)).buffer)] });
  await becomes(() => loadedImages(bubble(page, "kept")), ["64×48"]);
  await keptOffline(page, "kept");
  const devtools = await page.context().newCDPSession(page);
  const { installabilityErrors } = await devtools.send("Page.getInstallabilityErrors");
  assert.deepEqual(
    installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito"),
    [],
  );
  await page.reload();
  await online(page);
  const cached = await page.evaluate(async () => {
    const [name] = await caches.keys();
    return (await (await caches.open(name)).keys()).map((request) => request.url);
  });
  assert.ok(cached.includes(`${scene.url}main.js`));
  assert.doesNotMatch(cached.join("\n"), /\/api\/|\/events/);

  scene.expectErrors(NETWORK_ERRORS);
  scene.proxy.down();
  await page.reload();
  await offline(page);
  await bubble(page, "kept").waitFor();
  await button(page, "Settings").click();
  await page.getByText("The server cannot be reached").waitFor();
  scene.proxy.up();
  await button(page.getByRole("dialog"), "Retry").click();
  await page.getByRole("radio", { name: "Preview" }).waitFor();
});

browserTest("push is turned on in settings, resynced at each start, and ended by signing out", async (t) => {
  const [service, moved] = [await startPushService(t), await startPushService(t)];
  const { scene, boris } = await startTrip(t, { flags: ["--push-allow", `${service.origin},${moved.origin}`] });
  const page = await scene.open(boris, undefined, INSTALLED);
  await page.addInitScript(standInPushManager, service.subscription);
  await page.reload();
  const subscription = () => page.evaluate(() => localStorage.getItem("subscription"));
  const target = async () => (await asDevice(scene, page, "GET", "/device")).push?.type;

  await button(page, "Settings").click();
  await button(page, "Turn on push").click();
  await button(page, "Send a test").click();
  await page.getByText("Accepted for delivery. The push service answered 201.").waitFor();
  assert.equal(service.received[0].body.length, 2048);

  const first = await subscription();
  await Promise.all([page.waitForResponse("**/device/push"), page.reload()]);
  assert.equal(await subscription(), first);
  // As after a 410: the server has dropped it, and the browser does not know.
  await asDevice(scene, page, "DELETE", "/device/push");
  await page.reload();
  await becomes(target, "webpush");
  assert.notEqual(await subscription(), first);

  await page
    .context()
    .serviceWorkers()[0]
    .evaluate((replacement) => {
      PushManager.prototype.subscribe = async () => replacement;
      const event = new self.ExtendableEvent("pushsubscriptionchange");
      return new Promise((waitUntil) => self.dispatchEvent(Object.assign(event, { waitUntil })));
    }, moved.subscription);
  await asDevice(scene, page, "POST", "/device/push/test");
  assert.equal(moved.received.length, 1);

  await button(page, "Settings").click();
  await page.getByRole("tab", { name: "Account" }).click();
  await button(page, "Sign out").click();
  await signIn(page, "aiko");
  await button(page, "Settings").click();
  await page.getByText("Push is off.").waitFor();
  assert.equal(await subscription(), null);
});

browserTest("settings say why push cannot work: plain HTTP, iOS in a tab, a refusal", async (t) => {
  const { scene, boris } = await startTrip(t);
  async function explains(page, reason) {
    await button(page, "Settings").click();
    await page.getByText(reason).waitFor();
    assert.equal(await button(page, "Turn on push").count(), 0);
    await button(page, "Use an ntfy topic").waitFor();
  }

  const lan = await (await scene.context()).newPage();
  await lan.goto(scene.url.replace("127.0.0.1", LAN_NAME));
  await signIn(lan, "boris");
  await explains(lan, "this page came over plain HTTP");
  await checkAccessible(lan);

  const userAgent = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_4 like Mac OS X) AppleWebKit/605.1.15 Safari/604.1";
  const iphone = await scene.open(boris, undefined, { userAgent, hasTouch: true });
  await iphone.evaluate(() => delete window.PushManager);
  await explains(iphone, "Add to Home Screen");

  await explains(await scene.open(boris, undefined, { permissions: [] }), "Notifications are blocked");
});
