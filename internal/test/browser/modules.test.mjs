// The app's modules that need no browser, at edges that are hard to reach through one.

import assert from "node:assert/strict";
import { test } from "node:test";
import { excerpt, isOnlyEmoji, runs } from "../../../web/app/conversation/text.js";
import { isolate } from "../../../web/app/i18n/index.js";
import { Connection, backoff } from "../../../web/app/net/socket.js";
import { RoomLog } from "../../../web/app/state/log.js";
import { Scrollback } from "../../../web/app/state/scrollback.js";

const event = (seq, fields) => ({
  type: "message",
  epoch: "e",
  seq,
  messageId: `m${seq}`,
  actorId: "aiko",
  text: `#${seq}`,
  ...fields,
});

const logAt = (through) =>
  new RoomLog("r", {
    epoch: "e",
    through,
    throughId: `m${through}`,
    messages: [event(through)],
    more: true,
    receipts: [],
  });

test("links end where a person would end them, and go only to the web", () => {
  const cases = {
    "see https://a.example/x.": ["https://a.example/x"],
    "(www.a.example/wiki/B_(c))": ["https://www.a.example/wiki/B_(c)"],
    "地図はhttps://a.example/駅、あとで": ["https://a.example/%E9%A7%85"],
    "«HTTP://a.example/?q=1&r=@boris»": ["http://a.example/?q=1&r=@boris"],
    "https://a.example/\u202egpj.exe": ["https://a.example/"],
    "https://bank.example@other.example javascript:alert(1) data:text/html,x https://...": [],
  };
  for (const [text, expected] of Object.entries(cases)) {
    const all = runs(text, () => true);
    assert.deepEqual(
      all.flatMap((run) => run.href ?? []),
      expected,
      text,
    );
    assert.equal(all.map((run) => run.text).join(""), text);
  }
});

test("a mention is a whole username that exists", () => {
  const found = runs("@Boris, ＠borisさん. mail@boris @boris.k @nobody", (id) => id === "boris");
  assert.deepEqual(
    found.filter((run) => run.mention).map((run) => run.text),
    ["@Boris", "＠boris"],
  );
});

test("a few emoji alone are drawn large", () => {
  assert.deepEqual(["👍🏽", "👩‍👩‍👧❤️", "👍👍👍👍", "ok 👍", "12", ""].map(isOnlyEmoji), [
    true,
    true,
    false,
    false,
    false,
    false,
  ]);
});

test("an excerpt starts just before the first of the server's matches", () => {
  const text = `${"👩‍👩‍👧 ".repeat(30)}Café, cafe`;
  const at = text.indexOf("Café");
  const parts = excerpt(text, [
    [at, at + 4],
    [at + 6, at + 10],
  ]);
  assert.deepEqual(
    parts.map((part) => (part.found ? `[${part.text}]` : part.text)).join(""),
    `…${"👩‍👩‍👧 ".repeat(10)}[Café], [cafe]`,
  );
});

test("text between triple backticks is code, in which nothing is a link or a mention", () => {
  const text = "see\n```\n@boris https://a.example\n```\nand ``` alone";
  const all = runs(text, () => true);
  assert.deepEqual(
    all.map((run) => [run.text, Boolean(run.code)]),
    [
      ["see\n", false],
      ["@boris https://a.example", true],
      ["and ``` alone", false],
    ],
  );
  for (const run of all) assert.ok(text.startsWith(run.text, run.at));
});

test("text cannot close the isolate around it", () => {
  assert.equal(isolate("a\u2069\u202eb"), "\u2068a\u202eb\u2069");
});

test("a log takes only the next event of its own epoch", () => {
  const log = logAt(10);
  const offered = [event(10), event(12), event(11, { epoch: "other" }), event(11), event(12, { type: "unheard-of" })];
  assert.deepEqual(
    offered.map((one) => log.apply(one)),
    ["seen", "gap", "gap", "applied", "applied"],
  );
  assert.deepEqual(
    log.messages.map((one) => one.seq),
    [10, 11],
  );
  assert.deepEqual(log.catchUp(), { type: "resume", roomId: "r", epoch: "e", after: 12, afterId: "m12" });
});

test("events that overtake a page are applied to it", async () => {
  const log = logAt(10);
  const scrollback = new Scrollback(log, async () => {
    log.apply(event(11, { type: "delete", target: "m8" }));
    log.apply(event(12, { type: "react", target: "m9", emoji: "👍", on: true }));
    const reacted = event(9, { reactions: [{ emoji: "👍", actors: ["boris"] }] });
    return { messages: [event(8), reacted], more: false, newer: true, epoch: "e", through: 10 };
  });
  await scrollback.loadOlder();
  assert.deepEqual(
    scrollback.messages.map((one) => one.text),
    ["", "#9", "#10"],
  );
  assert.deepEqual(scrollback.messages[1].reactions, [{ emoji: "👍", actors: ["boris", "aiko"] }]);
});

test("a page from another epoch is never mixed in", async () => {
  const scrollback = new Scrollback(logAt(10), async () => ({ messages: [event(9)], epoch: "restored", through: 10 }));
  await assert.rejects(scrollback.loadOlder(), { retryable: true });
  assert.equal(scrollback.messages.length, 1);
});

test("back-off grows to a ceiling, with jitter", () => {
  for (const [failures, most] of [
    [0, 500],
    [3, 4000],
    [2000, 20_000],
  ]) {
    const delays = Array.from({ length: 50 }, () => backoff(failures));
    assert.ok(delays.every((delay) => delay >= most / 2 && delay <= most));
    assert.ok(new Set(delays).size > 1);
  }
});

test("a socket returns after any close but 1000 and 1008", (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  for (const [code, sockets] of [
    [1000, 1],
    [1008, 1],
    [1001, 2],
    [1006, 2],
    [1013, 2],
  ]) {
    const opened = [];
    const connection = new Connection(assert.fail, () => opened[opened.push({ close() {} }) - 1]);
    connection.wake();
    opened[0].onclose({ code });
    t.mock.timers.tick(500);
    assert.equal(opened.length, sockets, `after ${code}`);
    connection.stop();
  }
});
