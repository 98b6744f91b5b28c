// A long room, search, and catching up.

import assert from "node:assert/strict";
import { cpSync, rmSync } from "node:fs";
import {
  bubble,
  button,
  nudge,
  offline,
  recordCommands,
  roomLink,
  say,
  setAttention,
  startTrip,
  stored,
  texts,
} from "./harness/app.mjs";
import { NETWORK_ERRORS, becomes, browserTest, checkAccessible, eventually, online } from "./harness/index.mjs";
import { onScreen } from "./harness/layout.mjs";

/** Sends "#1" to "#count" on one socket, which keeps their order. */
async function fillRoom(scene, person, room, count) {
  const page = await scene.open(person);
  // A page of the same origin, on which no app is busy drawing what is sent.
  scene.expectErrors(/favicon/);
  await page.goto(`${scene.url}readyz`);
  await page.evaluate(
    ([roomId, count]) =>
      new Promise((resolve, reject) => {
        const socket = new WebSocket(new URL("chat", document.baseURI));
        let sent = 0;
        let acked = 0;
        const next = () =>
          socket.send(
            JSON.stringify({ version: 1, type: "send", roomId, clientMessageId: `k${++sent}`, text: `#${sent}` }),
          );
        socket.onclose = () => reject(new Error("the socket closed"));
        socket.onopen = () => Array.from({ length: 16 }, next);
        socket.onmessage = ({ data }) => {
          const { type } = JSON.parse(data);
          if (type === "error") reject(new Error(data));
          if (type === "ack" && sent < count) next();
          if (type === "ack" && ++acked === count) resolve();
        };
      }),
    [room.roomId, count],
  );
  await page.close();
}

const numbers = async (page) => (await texts(page)).map((text) => Number(text.slice(1)));

browserTest(
  "a room of 10,000 messages opens at the unread ones, scrolls without jumping, and stays small",
  async (t) => {
    const { scene, aiko, boris, room } = await startTrip(t);
    await fillRoom(scene, aiko, room, 10_000);
    const page = await scene.open(boris);
    await roomLink(page, "Trip").getByText("999+").click();
    await onScreen(page.locator(".unread"));
    assert.equal(await page.locator(".unread + .message .text").innerText(), "#1");
    await button(page, "Jump to latest").click();
    await onScreen(bubble(page, "#10000"));
    await roomLink(page, "Trip").locator(".badge").waitFor({ state: "detached" });

    let release;
    await page.route("**/messages?before=*", async (route) => {
      await new Promise((resolve) => (release = resolve));
      await route.continue();
    });
    for (let round = 0; round < 6; round++) {
      const [oldest] = await numbers(page);
      await page.locator(".timeline").evaluate((timeline) => (timeline.scrollTop = 0));
      await eventually(() => assert.ok(release));
      const anchor = page.locator(`[data-seq="${oldest}"] .text`);
      const before = await anchor.boundingBox();
      release = release();
      await eventually(async () => assert.ok((await numbers(page))[0] < oldest));
      assert.ok(Math.abs((await anchor.boundingBox()).y - before.y) <= 1, "the message being read moved");
    }
    const shown = await numbers(page);
    assert.deepEqual(
      shown,
      Array.from({ length: 200 }, (_, n) => shown[0] + n),
    );

    await page.unrouteAll({ behavior: "ignoreErrors" });
    await aiko.send(room, "#10001");
    await roomLink(page, "Trip").locator(".badge").waitFor();
    assert.deepEqual(await numbers(page), shown);
    await eventually(async () => {
      await page.locator(".timeline").evaluate((timeline) => (timeline.scrollTop = timeline.scrollHeight));
      assert.equal((await numbers(page)).at(-1), 10_001);
    });
    assert.deepEqual(
      await numbers(page),
      Array.from({ length: 200 }, (_, n) => 9802 + n),
    );
  },
);

browserTest("search finds a Japanese word and Cyrillic in another case, and jumps to the message", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  const gate = await aiko.send(room, "いま改札の前にいます");
  await aiko.send(room, "Встречаемся у ВОКЗАЛА");
  await boris.send(await boris.createRoom("His alone"), "改札の秘密");
  await fillRoom(scene, aiko, room, 300);
  await aiko.send(room, "as I said", { replyTo: gate.messageId });
  const page = await scene.open(aiko, room);
  await bubble(page, "as I said").waitFor();
  assert.equal(await bubble(page, "改札").count(), 0);

  const find = (query, expected) =>
    eventually(async () => {
      await page.getByRole("searchbox").fill(query);
      await page.getByRole("searchbox").press("Enter");
      await page.locator(".results [role=status]:not(:empty)").waitFor();
      assert.deepEqual(await page.locator(".result-text").allTextContents(), expected);
    });
  await find("вокзал", ["Встречаемся у ВОКЗАЛА"]);
  assert.equal(await page.locator(".result mark").innerText(), "ВОКЗАЛ");
  await find("改札", ["いま改札の前にいます"]);
  await checkAccessible(page);
  await page.locator(".result").click();
  await onScreen(bubble(page, "改札"));

  await button(page, "Jump to latest").click();
  await bubble(page, "as I said").getByText("いま改札の前にいます").click();
  await onScreen(bubble(page, "改札"));
  await aiko.command(room, { type: "delete", target: gate.messageId });
  await find("改札", []);
});

browserTest("days are separated, and the marker stands before what came while nobody looked", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  scene.expectErrors(NETWORK_ERRORS);
  await aiko.send(room, "seen");
  const page = await scene.open(boris, room);
  await say(page, "answered");
  await becomes(() => stored(aiko, room), ["seen", "answered"]);
  await setAttention(page, false);
  await aiko.send(room, "missed");
  await becomes(() => page.locator(".unread + .message .text").allTextContents(), ["missed"]);

  scene.proxy.down();
  await offline(page);
  await page.clock.setFixedTime(Date.now() + 86_400_000);
  await say(page, "next morning");
  await becomes(() => page.locator(".day").allTextContents(), ["yesterday", "today"]);
});

browserTest("a client that was offline for an edit and a delete ends equal to the server", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  scene.expectErrors(NETWORK_ERRORS);
  const acks = [];
  for (let n = 1; n <= 10; n++) acks.push(await aiko.send(room, `#${n}`));
  const page = await scene.open(boris, room);
  await bubble(page, "#10").waitFor();
  await page.evaluate(() => {
    window.announced = [];
    const note = (records) =>
      records.forEach((record) => record.addedNodes.forEach((line) => window.announced.push(line.textContent)));
    new MutationObserver(note).observe(document.querySelector("[role=log]"), { childList: true });
  });
  scene.proxy.down();
  await offline(page);
  await aiko.command(room, { type: "edit", target: acks[2].messageId, text: "rewritten" });
  await aiko.command(room, { type: "delete", target: acks[4].messageId });
  for (let n = 13; n <= 20; n++) await aiko.send(room, `#${n}`);
  const resumes = recordCommands(page, "resume");
  page.once("websocket", (socket) => {
    const during = socket.waitForEvent("framesent", ({ payload }) => payload.includes("resume"));
    void during.then(() => aiko.send(room, "#21"));
  });
  scene.proxy.up();
  await nudge(page);

  await bubble(page, "#21").waitFor();
  assert.deepEqual(
    await texts(page),
    (await stored(aiko, room)).map((text) => text || "Message deleted"),
  );
  assert.deepEqual(
    resumes.map(({ after, afterId }) => [after, afterId]),
    [[10, acks[9].messageId]],
  );

  await aiko.send(room, "live");
  await bubble(page, "live").waitFor();
  const announced = await page.evaluate(() => window.announced);
  assert.deepEqual(
    announced.filter((line) => line !== "Aiko: #21"),
    ["Aiko: live"],
  );
});

browserTest("a gap in the events is a reason to resume", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  const page = await scene.open(boris, room);
  await page.routeWebSocket("**/chat", (socket) =>
    socket.connectToServer().onMessage((frame) => {
      if (JSON.parse(frame).text !== "dropped") socket.send(frame);
    }),
  );
  await page.reload();
  await page.getByText("2 members").waitFor();
  for (const text of ["before", "dropped", "after"]) await aiko.send(room, text);
  await becomes(() => texts(page), ["before", "dropped", "after"]);
});

browserTest("a restored backup whose seqs are used again resets the room, with no mixed history", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  const { server, proxy } = scene;
  scene.expectErrors(NETWORK_ERRORS);
  const page = await scene.open(boris, room);
  const backup = `${server.data}-backup`;
  t.after(() => rmSync(backup, { recursive: true, force: true }));
  await aiko.send(room, "kept");
  await server.stop();
  cpSync(server.data, backup, { recursive: true });
  await server.start();
  await aiko.send(room, "lost");
  await nudge(page);
  await becomes(() => texts(page), ["kept", "lost"]);

  proxy.down();
  await server.stop();
  rmSync(server.data, { recursive: true });
  cpSync(backup, server.data, { recursive: true });
  await server.start();
  for (const text of ["new two", "new three"]) await aiko.send(room, text);
  proxy.up();
  await nudge(page);
  await online(page);
  await becomes(() => texts(page), ["kept", "new two", "new three"]);
});
