// Importing a chat, exporting a room, and the last backup.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { button, drawPicture, loadedImages, startTrip, texts } from "./harness/app.mjs";
import { PHONE, becomes, binary, browserTest, checkAccessible, program } from "./harness/index.mjs";

/** Makes a folder of files that lasts as long as the test. */
function folderOf(t, files) {
  const folder = mkdtempSync(join(tmpdir(), "hagaki-moving-"));
  t.after(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

async function choose(page, press, files) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press()]);
  await chooser.setFiles(files);
}

const facts = (page) => page.locator(".import-facts dd").allTextContents();

browserTest("a folder is imported by keyboard, through a cut, and comes out again as a ZIP", async (t) => {
  const { scene, aiko } = await startTrip(t);
  const page = await scene.open(aiko);
  const from = (id, name, more) => ({ id, type: "message", from: name, date_unixtime: `156000000${id}`, ...more });
  const messages = [
    from(1, "<b>Ana</b>", { text: "the map", photo: "photos/map.png", reactions: [{ emoji: "👍", count: 2 }] }),
    from(2, "Ben", { text: "thanks", reply_to_message_id: 1, file: "files/plan.bin" }),
    from(3, "Ben", { text: "lost", photo: "photos/gone.jpg" }),
  ];
  const chats = [
    { id: 1, name: "Other", messages: [from(1, "Cy", { text: "private" })] },
    { id: 2, name: "Lake", messages },
  ];
  const folder = folderOf(t, {
    "result.json": JSON.stringify({ about: "", chats: { list: chats } }),
    "photos/map.png": (await drawPicture(page, 400, 300)).buffer,
    "files/plan.bin": randomBytes(3 << 20),
  });
  // The connection is lost once, in the middle of the large file.
  let cuts = 0;
  await page.routeWebSocket(/imports$/, (app) => {
    const server = app.connectToServer();
    server.onMessage((frame) => {
      if (JSON.parse(frame).offset > 0 && cuts++ === 0) return Promise.all([app.close(), server.close()]);
      app.send(frame);
    });
  });
  await page.reload();

  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await button(page, "New conversation").click();
  await button(page, "Import a chat").press("Enter");
  await button(page, "Choose a folder").waitFor();
  await checkAccessible(page);
  await choose(page, () => press("Tab", "Tab", "Enter"), folder);
  await page.getByText("Which one?").waitFor();
  await press("Tab", "Tab", "Enter");
  await becomes(() => facts(page), ["Telegram", "3", "June 8, 2019", "Ben (2), <b>Ana</b> (1)", "2 (3 MB)"]);
  await page.getByText("1 attachment is not in the export").waitFor();
  assert.equal(cuts, 0, "a preview reads no attachment");
  await checkAccessible(page);
  await press("Tab", "Tab", "End", "!", "Enter");
  await page.getByText("The chat is imported.").waitFor();
  assert.deepEqual(await facts(page), ["3", "2", "1"]);
  await press("Tab", "Enter");
  await page.getByText("It is not in the export.").waitFor();
  await press("Tab", "Enter");
  await page.getByRole("heading", { name: "Lake!" }).waitFor();
  await becomes(() => texts(page), ["the map", "thanks", "[gone.jpg: not imported]\nlost"]);
  assert.ok(cuts > 1);

  await page.getByRole("button", { name: /Room details/ }).click();
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Export").click()]);
  assert.match(download.suggestedFilename(), /^Lake! \d{4}-\d\d-\d\d\.zip$/);
  const out = folderOf(t, {});
  await download.saveAs(join(out, "lake.zip"));
  await page.keyboard.press("Escape");
  await button(page, "New conversation").click();
  await button(page, "Import a chat").click();
  await choose(page, () => button(page, "Choose a file").click(), join(out, "lake.zip"));
  await becomes(() => facts(page), ["Hagaki", "3", "June 8, 2019", "Ben (2), <b>Ana</b> (1)", "2 (3 MB)"]);

  if (!program("unzip")) return t.skip("needs unzip");
  execFileSync(program("unzip"), ["-q", "lake.zip"], { cwd: out });
  const reader = await (await scene.context({ offline: true })).newPage();
  await reader.goto(pathToFileURL(join(out, "index.html")).href);
  await becomes(() => loadedImages(reader.locator("main")), ["400×300"]);
  await reader.getByRole("link", { name: "<b>Ana</b>: the map" }).waitFor();
  await checkAccessible(reader);
});

for (const [locale, words] of Object.entries({
  "ru-RU": [
    "Новый разговор",
    "Импортировать чат",
    "Выбрать файл",
    "Чат не найден",
    "2 января",
    "Импортировать",
    "Открыть комнату",
  ],
  "ja-JP": [
    "新しい会話",
    "チャットをインポート",
    "ファイルを選ぶ",
    "見つかりません",
    "1月2日",
    "インポート",
    "ルームを開く",
  ],
})) {
  browserTest(`a narrow phone in ${locale} is asked what a date means`, async (t) => {
    const [start, title, chooseFile, noChat, day, run, open] = words;
    const { scene, aiko } = await startTrip(t);
    const page = await scene.open(aiko, undefined, { ...PHONE, viewport: { width: 320, height: 640 }, locale });
    const text = (name, content) => ({ name, mimeType: "text/plain", buffer: Buffer.from(content) });
    const fits = async (step) => {
      assert.ok(await page.locator(".dialog-body").evaluate((body) => body.scrollWidth <= body.clientWidth), step);
    };
    await button(page, start).tap();
    await button(page, title).tap();
    await choose(page, () => button(page, chooseFile).tap(), text("notes.txt", "milk"));
    await page.getByRole("alert").getByText(noChat).waitFor();
    await fits("start");
    const chat = `01/02/2024, 10:00 - ${"Long".repeat(15)}: hello\n01/03/2024, 10:00 - Ben: <Media omitted>\n`;
    await choose(page, () => button(page, chooseFile).tap(), text("WhatsApp Chat with Family.txt", chat));
    await page.getByRole("button", { name: day }).waitFor();
    await fits("question");
    await page.getByRole("button", { name: day }).tap();
    await page.getByRole("combobox").selectOption("Asia/Tokyo");
    await fits("preview");
    await button(page, run).tap();
    await button(page, open).waitFor();
    await fits("report");
    await button(page, open).tap();
    await page.getByRole("heading", { name: "Family" }).waitFor();
    const [{ imported }] = await aiko.messages({ roomId: page.url().split("/").at(-1) });
    assert.equal(imported.time, "2024-01-02T01:00:00.000Z");
  });
}

browserTest("an administrator sees when the last backup succeeded", async (t) => {
  const { scene } = await startTrip(t);
  const page = await scene.open(await scene.server.person("root", { admin: true }));
  const storage = async () => {
    await button(page, "Settings").click();
    await page.getByRole("tab", { name: "Storage" }).click();
  };
  await storage();
  await page.getByText("This server has never been backed up.").waitFor();
  await page.keyboard.press("Escape");
  execFileSync(binary(), ["backup", folderOf(t, {}), "--data", scene.server.data]);
  await storage();
  await page.getByText(/^Last backup: \d/).waitFor();
});
