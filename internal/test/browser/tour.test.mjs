// One walk through the screens for keeping and passing on photos, on the narrowest phone: by touch
// in each language, and by keyboard alone.

import assert from "node:assert/strict";
import { button, drawPicture, loadedImages, roomLink, startTrip } from "./harness/app.mjs";
import { becomes, browserTest, online } from "./harness/index.mjs";
import { NARROW, checkScreen, sendPictures } from "./harness/media.mjs";

const touch = (control) => control.tap();

/** Repeats a key until the control has the focus, and presses Enter. */
async function keyboard(control, key = "Tab") {
  await control.waitFor();
  for (let left = 60; !(await control.evaluate((one) => one === document.activeElement)); left--) {
    assert.ok(left > 0, `${key} does not reach ${control}`);
    await control.page().keyboard.press(key);
  }
  await control.page().keyboard.press("Enter");
}

for (const [locale, press] of [
  ["en", touch],
  ["ja", touch],
  ["ru", touch],
  ["en", keyboard],
]) {
  browserTest(`every screen for photos works at 320 px in ${locale}, by ${press.name}`, async (t) => {
    const { scene, aiko, boris, room } = await startTrip(t);
    const books = await aiko.createRoom("Books", boris);
    const his = await boris.createRoom("His own", aiko);
    const page = await scene.open(aiko, room, { ...NARROW, locale, hasTouch: press === touch });
    await page.addInitScript(() => (navigator.canShare = () => true));
    await sendPictures(page, boris, room, "a pair", [110, 100], [120, 100]);
    await page.reload();

    const word = (file, key) =>
      page.evaluate(async ([file, key]) => (await import(new URL(file, document.baseURI))).t(key), [file, key]);
    const top = page.locator("dialog[open]").last();
    const choose = async (file, key, within = top) => press(button(within, await word(`${file}strings.js`, key)));
    const close = () => choose("i18n/", "close");
    async function look(name, control) {
      await control.waitFor();
      assert.doesNotMatch(await page.locator("body").innerText(), /undefined|NaN|[{}]/);
      await checkScreen(page, `tour-${locale}-${press.name}-${name}`);
    }
    async function saveZIP() {
      const [zip] = await Promise.all([page.waitForEvent("download"), choose("photos/lazy.", "zip")]);
      assert.match(zip.suggestedFilename(), /^Trip.*\.zip$/);
    }
    async function fromMenu(key) {
      const message = page.locator(".message", { hasText: "a pair" });
      if (press === keyboard) await page.locator("textarea").press("ArrowUp");
      await press(press === touch ? message.locator(".text") : button(message, "Actions"));
      await look("menu", top);
      await choose("conversation/", key);
    }
    async function setPicture(name) {
      const picture = await drawPicture(page, 64, 48);
      const [chooser] = await Promise.all([
        page.waitForEvent("filechooser"),
        choose("rooms/dialogs.", "choosePicture"),
      ]);
      await chooser.setFiles(picture);
      await becomes(() => loadedImages(top.locator(".picture-field")), ["64×48"]);
      await look(name, top);
    }

    await choose("conversation/", "gallery", page);
    await look("gallery", top.locator("button.tile").first());
    await press(top.locator("button.tile").first());
    await look("viewer", page.locator("dialog.viewer"));
    await choose("photos/lazy.", "saveAlbum");
    await saveZIP();
    await look("save", top);
    await close();
    await close();
    await choose("photos/lazy.", "select");
    await choose("photos/lazy.", "wholeMonth");
    await saveZIP();
    await look("selection", top);
    await close();

    await fromMenu("moreEmoji");
    await look("emoji", page.locator(".emoji-picker"));
    await press(button(top, "😀"));
    await becomes(async () => (await aiko.messages(room))[0].reactions?.[0].emoji, "😀");
    await fromMenu("forward");
    await look("forward", top.locator(".picker"));
    await press(top.getByRole("button", { name: "Books" }));
    await becomes(async () => (await boris.messages(books))[0]?.attachments.length, 2);

    await choose("conversation/", "details", page);
    await setPicture("room-picture");
    await choose("rooms/dialogs.", "delete");
    await look("confirm", page.locator("dialog[open]").nth(1));
    await choose("rooms/dialogs.", "deleteAction");
    await choose("shell/", "settings", page);
    const account = top.getByRole("tab", { name: await word("settings/strings.js", "account") });
    if (press === keyboard) await keyboard(top.getByRole("tab", { selected: true }));
    await (press === touch ? touch(account) : keyboard(account, "ArrowRight"));
    await setPicture("own-picture");
    await close();

    await page.evaluate(async () => {
      const form = new FormData();
      form.set("text", "from another app");
      await (await caches.open(`hagaki-share ${document.baseURI}`)).put("share/1", new Response(form));
    });
    await page.reload();
    await online(page);
    await look("share", top.locator(".picker"));
    await press(top.getByRole("button", { name: "His own" }));
    await becomes(() => page.locator("textarea").inputValue(), "from another app");

    await boris.call("DELETE", `/rooms/${his.roomId}/members/aiko`);
    await roomLink(page, "Books").waitFor();
    await look("removed", page.locator(".lasting p").first());
    await choose("shell/", "dismiss", page);
    await press(page.locator(".sidebar-notes button"));
    await look("unsent", top.getByText("from another app"));
    await choose("shell/", "discardAll");
    await page.locator(".sidebar-notes button").waitFor({ state: "detached" });
  });
}
