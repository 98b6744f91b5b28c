// Video in Firefox. Firefox fetches in the background whatever its preferences say, so the test
// runs itself again in a network namespace that has only loopback.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { startTrip } from "./harness/app.mjs";
import { binary, program } from "./harness/index.mjs";
import { clip, clipsMissing } from "./harness/media.mjs";
import { PORTRAIT, checkPortraitPlays } from "./harness/portrait.mjs";
import { firefoxMissing, startFirefox } from "./harness/webdriver.mjs";

const INSIDE = "HAGAKI_TEST_ONLY_LOOPBACK";
const ip = program("ip");
const isolate = ["--net", "--pid", "--fork", "--kill-child", "--mount-proc"];
if (process.geteuid() !== 0) isolate.push("--map-root-user");

function missing() {
  if (clipsMissing || firefoxMissing || !ip) return clipsMissing || firefoxMissing || "needs ip";
  return spawnSync("unshare", [...isolate, "true"]).status !== 0 && "needs permission to make a network namespace";
}

function runInside() {
  const { NODE_TEST_CONTEXT: _, ...env } = { ...process.env, [INSIDE]: "yes", HAGAKI_TEST_BINARY: binary() };
  const self = [process.execPath, "--test-reporter=tap", fileURLToPath(import.meta.url)];
  const command = [...isolate, "sh", "-c", '"$0" link set lo up && exec "$@"', ip, ...self];
  const { stdout, stderr } = spawnSync("unshare", command, { env, encoding: "utf8", timeout: 300_000 });
  assert.match(stdout, /^# pass 1$/m, stdout + stderr);
}

test("Firefox plays and seeks a phone's portrait clip, upright", { skip: missing() }, async (t) => {
  if (!process.env[INSIDE]) return runInside();
  const page = await startFirefox(t);
  const { scene, aiko, room } = await startTrip(t, { flags: ["--ffmpeg", "off"] });
  await aiko.send(room, "from the phone", { attachments: [await aiko.upload(clip(PORTRAIT))] });
  await page.signIn(`${scene.url}rooms/${room.roomId}`, "boris");
  await page.click(".player button");
  await checkPortraitPlays(page, () => page.screenshot("video"));
});
