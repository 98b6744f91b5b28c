// The check that Chromium and Firefox must both pass: a phone's portrait clip plays, seeks, and is upright.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { becomes, eventually } from "./index.mjs";
import { clip } from "./media.mjs";

/** An iPhone stores it on its side, with a rotation. */
export const PORTRAIT = "mov_h264_portrait_gps.mov";

const SECOND = 3;

/** A picture as 9 by 16 greys. */
function greys(source, input) {
  const output = ["-frames:v", "1", "-vf", "scale=9:16:flags=area", "-pix_fmt", "gray", "-f", "rawvideo", "-"];
  return [...execFileSync("ffmpeg", ["-v", "error", ...source, ...output], { input })];
}

const distance = (a, b) => a.reduce((sum, grey, n) => sum + Math.abs(grey - b[n]), 0) / a.length;

/** Seeks the page's one video once it plays, and compares its `screenshot` with ffmpeg's frame of the source. */
export async function checkPortraitPlays(page, screenshot) {
  await becomes(() => page.evaluate(() => document.querySelector("video")?.currentTime > 0), true);
  const sought = await page.evaluate(async (second) => {
    const video = document.querySelector("video");
    video.pause();
    video.controls = false;
    video.style.objectFit = "fill";
    video.currentTime = second;
    await new Promise((resolve) => video.addEventListener("seeked", resolve));
    return [video.videoWidth, video.videoHeight, Math.round(video.currentTime)];
  }, SECOND);
  assert.deepEqual(sought, [320, 568, SECOND]);
  const expected = greys(["-ss", String(SECOND), "-i", clip(PORTRAIT)]);
  await eventually(async () => {
    const shown = greys(["-i", "-"], await screenshot());
    const [upright, upsideDown] = [distance(shown, expected), distance(shown, expected.toReversed())];
    assert.ok(upright < upsideDown / 2, `${upright} from the right frame, and ${upsideDown} from it turned over`);
  });
}
