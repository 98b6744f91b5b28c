// Languages, the keyboard, phones, hostile text, unusual hosting, and weight.

import assert from "node:assert/strict";
import {
  attach,
  bubble,
  button,
  composer,
  drawPicture,
  keptOffline,
  loadedImages,
  marked,
  nudge,
  roomLink,
  say,
  startTrip,
  stored,
  texts,
} from "./harness/app.mjs";
import {
  LAN_NAME,
  NETWORK_ERRORS,
  PASSWORD,
  PHONE,
  becomes,
  browserTest,
  checkAccessible,
  online,
  signIn,
} from "./harness/index.mjs";

browserTest("the app speaks the browser's language, or the one chosen", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  const japanese = await scene.open(aiko, room, { locale: "ja-JP" });
  await japanese.getByRole("textbox", { name: "メッセージ" }).fill("こんにちは");
  await button(japanese, "送信").click();
  await marked(japanese, "こんにちは", "受付済み");
  await japanese.getByText("今日").waitFor();

  const page = await scene.visit(`rooms/${room.roomId}`, { locale: "de-DE" });
  await page.getByLabel("Username").waitFor();
  await button(page, "Русский").click();
  await page.getByLabel("Имя пользователя").fill("boris");
  await page.getByLabel("Пароль").fill(PASSWORD);
  await button(page, "Войти").click();
  await page.getByText("2 участника").waitFor();
  assert.equal(await page.locator("html").getAttribute("lang"), "ru");
});

browserTest("a keyboard alone signs in, chooses a room, answers and reacts", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  await aiko.send(await aiko.createRoom("Books", boris), "elsewhere");
  for (const text of ["older", "newer"]) await aiko.send(room, text);
  const page = await scene.visit();
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const focused = (locator) => becomes(() => locator.evaluate((element) => element === document.activeElement), true);
  await focused(page.getByLabel("Username"));
  await page.keyboard.type("boris");
  await press("Tab");
  await page.keyboard.type(`${PASSWORD}\n`);
  await roomLink(page, "Trip").waitFor();
  await press("Tab", "Tab", "Tab", "Enter");
  await bubble(page, "newer").waitFor();
  await focused(composer(page));

  await press("ArrowUp", "ArrowUp", "Enter");
  await focused(button(page, "Reply"));
  await press("Enter");
  await page.keyboard.type("two");
  await press("Shift+Enter");
  await page.keyboard.type("lines\n");
  await bubble(page, "lines").getByText("older").waitFor();
  await becomes(() => stored(aiko, room), ["older", "newer", "two\nlines"]);
  await press("ArrowUp", "Home", "Enter", "Home", "Enter");
  await button(bubble(page, "older"), "👍 1").waitFor();
  await press("Escape");
  await focused(composer(page));
  await press("Alt+ArrowDown");
  await becomes(() => texts(page), ["elsewhere"]);
  await press("Control+k");
  await focused(page.getByRole("searchbox"));
});

browserTest("a phone shows the list or the room, and nothing overflows it", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  await aiko.call("PATCH", "/me", { displayName: "W".repeat(100) });
  await aiko.send(room, `https://example.com/${"long".repeat(60)}`);
  const page = await scene.open(boris, undefined, PHONE);
  const overflowing = () =>
    page
      .locator(".app *:visible")
      .evaluateAll((all) =>
        all
          .filter((one) => !one.closest(".clip") && one.getBoundingClientRect().right > innerWidth)
          .map((one) => one.className),
      );
  await roomLink(page, "Trip").waitFor();
  assert.deepEqual(await overflowing(), []);
  await checkAccessible(page);
  await roomLink(page, "Trip").tap();
  await bubble(page, "long").waitFor();
  assert.equal(await roomLink(page, "Trip").isVisible(), false);
  await composer(page).pressSequentially("two\nlines");
  await button(page, "Send").tap();
  await marked(page, "lines", "Accepted");
  assert.deepEqual(await overflowing(), []);
  await bubble(page, "lines").locator(".text").tap();
  await button(page, "Reply").waitFor();
  await checkAccessible(page);
  await page.goBack();
  await button(page, "Reply").waitFor({ state: "detached" });
  await page.goBack();
  await roomLink(page, "Trip").tap();
  await button(page, "Back to rooms").tap();
  await roomLink(page, "Trip").waitFor();
});

browserTest("users' text stays text, and its direction stays its own", async (t) => {
  const { scene, aiko, boris } = await startTrip(t);
  const markup = "<img src=x onerror=alert(1)><b>{name}";
  await aiko.call("PATCH", "/me", { displayName: `${markup} שלום` });
  const room = await aiko.createRoom(markup, boris);
  await aiko.send(room, markup);
  await aiko.send(room, "\u2069\u202eمرحبا 123");
  const page = await scene.open(boris, room);
  await becomes(() => texts(page), [markup, "\u2069\u202eمرحبا 123"]);
  await page.getByRole("heading", { name: markup }).waitFor();
  assert.equal(await page.locator(".app b, img[src=x]").count(), 0);
  await assert.rejects(
    page.evaluate(() => (document.body.innerHTML = "<b>")),
    /TrustedHTML/,
  );
  scene.expectErrors(/TrustedHTML/);

  /** Where on the screen each of some words begins. */
  const positions = (locator, ...words) =>
    locator.evaluate((element, words) => {
      const nodes = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
      const found = [];
      while (nodes.nextNode()) {
        for (const [n, word] of words.entries()) {
          const at = nodes.currentNode.data.indexOf(word);
          if (at < 0) continue;
          const range = new Range();
          range.setStart(nodes.currentNode, at);
          range.setEnd(nodes.currentNode, at + 1);
          found[n] = range.getBoundingClientRect().x;
        }
      }
      return found;
    }, words);
  await aiko.call("PATCH", "/me", { displayName: "שלום" });
  await aiko.send(room, "123 left");
  await page.reload();
  await roomLink(page, markup)
    .getByText(/שלום.: .123 left/)
    .waitFor();
  const [name, digits, word] = await positions(roomLink(page, markup).locator(".room-last"), "ש", "123", "left");
  assert.ok(name < digits && digits < word, "the name reordered the message beside it");
  const clock = bubble(page, "مرحبا").locator("time");
  const [hours, minutes] = (await clock.innerText()).split(":");
  const [first, last] = await positions(clock, `${hours}:`, `:${minutes}`);
  assert.ok(first < last, "the text reversed the time beside it");
  const inset = (text) =>
    bubble(page, text)
      .locator("time")
      .evaluate((time) => time.closest(".bubble").getBoundingClientRect().right - time.getBoundingClientRect().right);
  assert.ok(Math.abs((await inset("مرحبا")) - (await inset("123 left"))) < 1, "the text moved the time beside it");
});

browserTest("over plain HTTP on a LAN name and a subpath, text and photos work, and push is explained", async (t) => {
  const { scene, aiko, room } = await startTrip(t, { host: LAN_NAME, path: "/chat/" });
  const page = await scene.visit(`rooms/${room.roomId}`, { serviceWorkers: "allow" });
  const strays = [];
  page.on(
    "request",
    (request) => request.url().startsWith(scene.url) || request.url().startsWith("blob:") || strays.push(request.url()),
  );
  await signIn(page, "aiko");
  await online(page);
  const present = await page.evaluate(() =>
    [isSecureContext, crypto.randomUUID, navigator.locks, navigator.serviceWorker].filter(Boolean),
  );
  assert.deepEqual(present, []);
  await say(page, "words");
  await attach(page, await drawPicture(page, 64, 48));
  await say(page, "a picture");
  await marked(page, "a picture", "Accepted");
  await becomes(() => loadedImages(bubble(page, "a picture")), ["64×48"]);
  assert.deepEqual(await stored(aiko, room), ["words", "a picture"]);
  await button(page, "Settings").click();
  await page.getByRole("dialog").getByText(/HTTPS/).waitFor();
  assert.deepEqual(strays, []);
});

browserTest("the app opens offline with its history, and queues what is written", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  scene.expectErrors(NETWORK_ERRORS);
  const hers = await scene.open(aiko, room);
  const page = await scene.open(boris, room, { serviceWorkers: "allow" });
  await say(hers, "remembered");
  await marked(hers, "remembered", "Read");
  await keptOffline(page, "remembered");
  await page.evaluate(() => navigator.serviceWorker.ready);
  await hers.close();
  scene.proxy.down();
  await page.reload();
  await becomes(() => texts(page), ["remembered"]);
  await say(page, "written offline");
  scene.proxy.up();
  await nudge(page);
  await becomes(() => stored(aiko, room), ["remembered", "written offline"]);
});

browserTest("the first load is under 150 KB", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  await aiko.send(room, "hello");
  const context = await scene.context();
  const sizes = [];
  context.on("requestfinished", (request) => sizes.push(request.sizes()));
  await context.request.post(`${scene.url}api/v1/sessions`, { data: { username: "aiko", password: PASSWORD } });
  const page = await scene.tab(context, room);
  await page.getByText("2 members").waitFor();
  const total = (await Promise.all(sizes)).reduce(
    (sum, one) => sum + one.responseHeadersSize + one.responseBodySize,
    0,
  );
  t.diagnostic(`${total} bytes in ${sizes.length} responses, with their headers`);
  assert.ok(total > 20_000 && total < 150_000, `${total} bytes`);
});
