// A photo and its caption arrive once, and ring once.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import {
  attach,
  bubble,
  loadedImages,
  marked,
  nudge,
  offline,
  recordCommands,
  say,
  startTrip,
  stored,
  texts,
} from "./harness/app.mjs";
import {
  LAN_NAME,
  NETWORK_ERRORS,
  becomes,
  browserTest,
  online,
  photo,
  photoTest,
  signIn,
  startPushService,
} from "./harness/index.mjs";

const CAPTION = "改札の前にいます";

async function startRinging(t, options) {
  const push = await startPushService(t);
  const trip = await startTrip(t, { flags: ["--push-allow", push.origin, "--push-grace", "0s"], ...options });
  await trip.boris.call("PUT", "/device/push", push.subscription);
  trip.scene.expectErrors(NETWORK_ERRORS);
  const outcomes = async () =>
    (await trip.boris.call("GET", "/notifications")).decisions.map(({ messageId, status }) => [messageId, status]);
  return { ...trip, push, outcomes };
}

photoTest("a lost ack and a killed server make two requests, one event, one notification and one bubble", async (t) => {
  const { scene, aiko, boris, room, push, outcomes } = await startRinging(t);
  const page = await scene.open(aiko, room);
  const keys = 'let next = 206; export const newKey = () => "tx-" + next++;';
  await page.route("**/state/key.js", (route) => route.fulfill({ contentType: "text/javascript", body: keys }));
  const requests = recordCommands(page, "send");
  const acks = [];
  page.on("websocket", (socket) =>
    socket.on("framereceived", ({ payload }) => JSON.parse(payload).type === "ack" && acks.push(JSON.parse(payload))),
  );
  await page.reload();
  await online(page);

  const cut = scene.proxy.downBefore("tx-206");
  await attach(page, photo("jpeg_12mp_gps_422_samsung_trailer.jpg"));
  await say(page, CAPTION);
  await cut;
  await offline(page);
  await marked(page, CAPTION, "Waiting");
  const [committed] = await aiko.messages(room);
  // The wire to a push service is at-least-once, so a kill between its answer and the record of that may ring twice.
  await becomes(outcomes, [[committed.messageId, "delivered"]]);
  await scene.server.stop("SIGKILL");
  await scene.server.start();
  scene.proxy.up();
  await nudge(page);

  await becomes(() => acks.map(({ messageId, duplicate }) => [messageId, duplicate]), [[committed.messageId, true]]);
  await marked(page, CAPTION, "Accepted");
  assert.deepEqual(
    requests.map((request) => request.clientMessageId),
    ["tx-206", "tx-206"],
  );
  assert.deepEqual(await stored(boris, room), [CAPTION]);
  assert.deepEqual(await texts(page), [CAPTION]);
  await becomes(async () => (await loadedImages(bubble(page, CAPTION))).length, 1);

  await say(page, CAPTION);
  await becomes(() => stored(boris, room), [CAPTION, CAPTION]);
  const [, second] = await boris.messages(room);
  assert.equal(requests.at(-1).clientMessageId, "tx-207");
  const both = [committed, second].map(({ messageId }) => [messageId, "delivered"]);
  await becomes(async () => (await outcomes()).sort(), both.sort());
  assert.equal(push.received.length, 2);
  const reader = await scene.open(boris, room);
  await becomes(() => texts(reader), [CAPTION, CAPTION]);
});

browserTest("two tabs that retry at once, 30 days after a lost ack, make one event and one notification", async (t) => {
  // Plain HTTP has no Web Locks, so nothing stops both tabs from sending.
  const { scene, aiko, room, push, outcomes } = await startRinging(t, { host: LAN_NAME });
  const first = await scene.visit(`rooms/${room.roomId}`);
  await signIn(first, "aiko");
  await online(first);
  const tabs = [first, await scene.tab(first.context(), room)];
  const cut = scene.proxy.downBefore("clientMessageId");
  await say(first, "once");
  await cut;
  const [{ messageId }] = await aiko.messages(room);
  await becomes(outcomes, [[messageId, "delivered"]]);
  await scene.server.stop();
  await scene.server.start();
  await first.context().clock.setFixedTime(Date.now() + 30 * 86_400_000);
  scene.proxy.up();
  await Promise.all(tabs.map(nudge));

  for (const tab of tabs) {
    await marked(tab, "once", "Accepted");
    assert.deepEqual(await texts(tab), ["once"]);
  }
  await say(first, "then this");
  await becomes(() => stored(aiko, room), ["once", "then this"]);
  await becomes(async () => (await outcomes()).map(([, status]) => status), ["delivered", "delivered"]);
  assert.equal(push.received.length, 2);
});

photoTest("ten photos whose fifth upload fails once make one event, in order, and one notification", async (t) => {
  const { scene, aiko, room, push, outcomes } = await startRinging(t);
  scene.expectErrors(/status of 502/);
  const page = await scene.open(aiko, room);
  const sent = [];
  let uploads = 0;
  await page.route("**/api/v1/media", (route) =>
    ++uploads === 5
      ? route.fulfill({ status: 502, contentType: "text/html", body: "<h1>Bad Gateway</h1>" })
      : route.continue(),
  );
  page.on("response", async (response) => {
    if (response.url().endsWith("/api/v1/media") && response.ok()) sent.push(response.json());
  });
  const buffer = readFileSync(photo("png_palette_trns.png"));
  await attach(page, ...Array.from({ length: 10 }, (_, n) => ({ name: `${n}.png`, mimeType: "image/png", buffer })));
  await say(page, "ten");
  await marked(page, "ten", "Accepted");

  const [message, ...others] = await aiko.messages(room);
  assert.deepEqual(others, []);
  assert.equal(uploads, 11);
  assert.deepEqual(
    message.attachments.map(({ ref }) => ref),
    (await Promise.all(sent)).map(({ ref }) => ref),
  );
  await becomes(outcomes, [[message.messageId, "delivered"]]);
  assert.equal(push.received.length, 1);
});
