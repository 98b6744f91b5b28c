// The tracking that every view rests on, and the room list where answers cross.

import assert from "node:assert/strict";
import { test } from "node:test";
import { ObservableMap, observable, pick, update, watch } from "../../../web/app/state/observe.js";
import { RoomList } from "../../../web/app/state/rooms.js";

/** What a watcher has read, each time it ran. */
function record(read) {
  const runs = [];
  watch(() => runs.push(read()));
  return runs;
}

test("a watcher follows what it last read, once for each update, and ignores equal data", async () => {
  const state = observable({ first: true, a: { list: [1] }, b: "b" });
  const runs = record(() => (state.first ? state.a.list.join() : state.b));
  for (const change of [
    { b: "unread" },
    { a: { list: [1] } },
    { a: { list: [2] } },
    { first: false, b: "c" },
    { a: 0 },
  ]) {
    Object.assign(state, change);
    await null;
  }
  assert.deepEqual(runs, ["1", "2", "c"]);
});

test("a map is followed by key, and a pick by its result", () => {
  const map = new ObservableMap();
  const [one, size, many] = [() => map.get("a"), () => map.size, () => pick(() => map.size > 1)].map(record);
  for (const change of [() => map.set("b", 1), () => map.set("a", 2), () => map.set("c", 3), () => map.clear()]) {
    change();
    update();
  }
  assert.deepEqual(one, [undefined, 2, undefined]);
  assert.deepEqual(size, [0, 1, 2, 3, 0]);
  assert.deepEqual(many, [false, true, false]);
});

test("a watcher that keeps changing what it reads is an error, not a hang", () => {
  const state = observable({ count: 0 });
  watch(() => state.count++);
  assert.throws(update, /changes what it reads/);
});

test("a late page neither undoes a newer answer nor brings back a room that has gone", async () => {
  const answers = [];
  const list = new RoomList(
    () => new Promise((resolve) => answers.push(resolve)),
    (room) => room,
  );
  const room = (roomId, name) => ({ roomId, name, unread: 0 });
  list.restore({ rooms: [room("a", "Old"), room("b", "Going")] });
  const [page, named] = [list.reload(), list.refresh(["a", "b", "c"])];
  answers[1]({ rooms: [room("a", "New"), room("c", "Made")], gone: [{ roomId: "b", reason: "removed", by: "aiko" }] });
  await named;
  answers[0]({ rooms: [room("a", "Old"), room("b", "Going")] });
  await page;
  assert.deepEqual(
    list.all.map(({ name }) => name),
    ["Made", "New"],
  );
  assert.deepEqual(list.departures, [{ roomId: "b", name: "Going", reason: "removed", by: "aiko" }]);
});
