// What a person does in the app, and what they see.

import { becomes, startScene } from "./index.mjs";

/** A scene in which Aiko owns the room "Trip", and Boris is a member. */
export async function startTrip(t, options) {
  const scene = await startScene(t, options);
  const aiko = await scene.server.person("aiko", { displayName: "Aiko" });
  const boris = await scene.server.person("boris", { displayName: "Boris" });
  return { scene, aiko, boris, room: await aiko.createRoom("Trip", boris) };
}

export const composer = (page) => page.getByRole("textbox", { name: "Message" });

export const button = (within, name) => within.getByRole("button", { name, exact: true });

export const bubble = (page, text) => page.locator(".message", { has: page.locator(".text", { hasText: text }) });

/** The text of every bubble, from the top. */
export const texts = (page) => page.locator(".message .text").allTextContents();

/** The text of every message that the server holds. */
export const stored = async (person, room) => (await person.messages(room)).map((message) => message.text);

export const marked = (page, text, mark) => bubble(page, text).getByRole("img", { name: mark, exact: true }).waitFor();

export const roomLink = (page, name) => page.locator(".room", { has: page.locator(".room-name", { hasText: name }) });

export const offline = (page) => page.locator(".app[data-connection=offline]").waitFor();

/** Waits until the copy that the app keeps for offline use has some text. It is written a moment after the screen. */
export function keptOffline(page, text) {
  const copy = () =>
    page.evaluate(async () => {
      const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
      const [{ name }] = await indexedDB.databases();
      const db = await result(indexedDB.open(name));
      const logs = db
        .transaction("cache")
        .objectStore("cache")
        .getAll(IDBKeyRange.lowerBound(["log"]));
      db.close();
      return JSON.stringify(await result(logs));
    });
  return becomes(async () => (await copy()).includes(JSON.stringify(text)), true);
}

/** Sends, and waits until the outbox has the message. */
export async function say(page, text) {
  const before = await bubble(page, text).count();
  await composer(page).fill(text);
  await button(page, "Send").click();
  await bubble(page, text).nth(before).waitFor();
}

export async function attach(page, ...files) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, "Add photos or videos").click()]);
  await chooser.setFiles(files);
  await page.locator(".tray .tile").first().waitFor();
  await page.locator(".tray").getByText("Adding…").waitFor({ state: "detached" });
}

export async function openMenu(page, text) {
  await button(bubble(page, text), "Actions").click();
  return page.getByRole("dialog", { name: "Actions" });
}

/** Chooses from a message's menu. */
export async function act(page, text, choice) {
  await button(await openMenu(page, text), choice).click();
}

/** Puts a page in the background or brings it back, which headless Chromium never does itself. */
export function setAttention(page, attending) {
  return page.evaluate((attending) => {
    document.hasFocus = () => attending;
    dispatchEvent(new Event(attending ? "focus" : "blur"));
  }, attending);
}

/** Tells the page that the network is back, as a browser would, so that no back-off is waited out. */
export function nudge(page) {
  return page.evaluate(() => dispatchEvent(new Event("online")));
}

/** Collects the commands of one type that a page sends on the sockets it opens from now on. */
export function recordCommands(page, type) {
  const commands = [];
  page.on("websocket", (socket) =>
    socket.on("framesent", ({ payload }) => {
      if (JSON.parse(payload).type === type) commands.push(JSON.parse(payload));
    }),
  );
  return commands;
}

/** The sizes, as "800×600", of the images that have loaded inside a locator. */
export function loadedImages(within) {
  return within
    .locator("img")
    .evaluateAll((all) =>
      all.filter((one) => one.naturalWidth).map((one) => `${one.naturalWidth}×${one.naturalHeight}`),
    );
}

/** A PNG of the given size that holds lines of text, drawn by the page. */
export async function drawPicture(page, width, height) {
  const encoded = await page.evaluate(
    ([width, height]) => {
      const canvas = Object.assign(document.createElement("canvas"), { width, height });
      const pen = Object.assign(canvas.getContext("2d"), { font: "32px sans-serif", fillStyle: "#dde" });
      pen.fillRect(0, 0, width, height);
      pen.fillStyle = "#000";
      for (let y = 40; y < height; y += 160) pen.fillText(`Line at ${y}`, 10, y);
      return canvas.toDataURL().split(",")[1];
    },
    [width, height],
  );
  return { name: `${width}x${height}.png`, mimeType: "image/png", buffer: Buffer.from(encoded, "base64") };
}
