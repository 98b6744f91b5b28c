// Video and voice, from the composer to the player.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { attach, bubble, button, drawPicture, loadedImages, marked, offline, say, startTrip } from "./harness/app.mjs";
import { NETWORK_ERRORS, becomes, browserTest, eventually } from "./harness/index.mjs";
import { NARROW, attachBy, checkScreen, clip, clipTest, download } from "./harness/media.mjs";
import { PORTRAIT, checkPortraitPlays } from "./harness/portrait.mjs";

/** Collects the requests for a clip's own bytes. */
function recordClipRequests(context) {
  const urls = [];
  context.on(
    "request",
    (request) => request.resourceType() === "media" && request.url().startsWith("http") && urls.push(request.url()),
  );
  return urls;
}

const playButton = (within) => within.getByRole("button", { name: /^Play video, \d+:\d\d$/ });

const moves = (media) => eventually(async () => assert.ok((await media.evaluate((one) => one.currentTime)) > 0));

clipTest(
  "without ffmpeg, a filmed clip has the app's poster, plays upright, and one that cannot is offered",
  async (t) => {
    const { scene, aiko, boris, room } = await startTrip(t, { flags: ["--ffmpeg", "off"] });
    scene.expectErrors(NETWORK_ERRORS, /status of 404.*size=thumb/);
    const first = await scene.open(aiko, room, NARROW);
    scene.proxy.down();
    await offline(first);
    const input = await attachBy(first, "Film a video", clip(PORTRAIT));
    assert.deepEqual(await input.evaluate(({ accept, outerHTML }) => [accept, /capture/.test(outerHTML)]), [
      "video/*",
      true,
    ]);
    await first.locator(".tray").getByText("0:04").waitFor();
    await attach(first, await drawPicture(first, 64, 48));
    await becomes(() => loadedImages(first.locator(".tray")), ["320×568", "64×48"]);
    await checkScreen(first, "tray-video");
    await button(first, "Remove 64x48.png").tap();
    await say(first, "from the phone");
    await first.close();
    scene.proxy.up();
    const hers = await scene.tab(first.context(), room);
    await bubble(hers, "from the phone").getByText("Location removed").waitFor();
    await marked(hers, "from the phone", "Accepted");

    const fetched = recordClipRequests(hers.context());
    await hers.reload();
    await becomes(() => loadedImages(bubble(hers, "from the phone")), ["320×568"]);
    await bubble(hers, "from the phone").getByText("0:04").waitFor();
    await checkScreen(hers, "video");
    assert.deepEqual(fetched, []);
    await playButton(hers).tap();
    await checkPortraitPlays(hers, () => hers.locator("video").screenshot());

    await boris.send(room, "an old phone", { attachments: [await boris.upload(clip("3gp_mpeg4_amr.3gp"))] });
    await playButton(bubble(hers, "an old phone")).tap();
    await hers.getByText("This browser cannot play this clip.").waitFor();
    await checkScreen(hers, "cannot-play");
    assert.match((await download(hers.getByRole("link", { name: "Download" }))).suggestedFilename(), /^Trip .*\.3gp$/);
  },
);

clipTest("with ffmpeg, an album's HEVC clip plays in the viewer and is in the gallery", async (t) => {
  const { scene, aiko, room } = await startTrip(t);
  const page = await scene.open(aiko, room);
  const hevc = { name: "IMG.MOV", mimeType: "", buffer: readFileSync(clip("mov_hevc_dolby_vision_gps.mov")) };
  await attach(page, await drawPicture(page, 64, 48), hevc);
  await say(page, "both");
  await marked(page, "both", "Accepted");
  await becomes(() => loadedImages(bubble(page, "both")), ["64×48", "450×800"]);
  const [{ attachments }] = await aiko.messages(room);
  await becomes(async () => (await aiko.call("GET", `/media/${attachments[1].ref}/info`)).converting, undefined);

  const fetched = recordClipRequests(page.context());
  await button(page, "Photo 1 of 2").click();
  const viewer = page.getByRole("dialog", { name: "Photo viewer" });
  await viewer.press("ArrowRight");
  await becomes(() => loadedImages(viewer), ["450×800"]);
  assert.deepEqual(fetched, []);
  await playButton(viewer).press("Enter");
  await becomes(() => viewer.locator("video").evaluate((one) => [one.videoWidth, one.ended]), [720, true]);
  await page.keyboard.press("Escape");

  await button(page, "Gallery").click();
  await page.getByRole("button", { name: /^Video from .Aiko/ }).click();
  await moves(viewer.locator("video"));
});

browserTest(
  "a voice message is recorded, heard before it is sent, and played with a seek bar and speeds",
  async (t) => {
    const { scene, aiko, boris, room } = await startTrip(t);
    const hers = await scene.open(aiko, room, NARROW);
    await hers.evaluate(() => {
      navigator.mediaDevices.getUserMedia = async () => {
        if (!window.allowed) throw new DOMException("Permission denied", "NotAllowedError");
        const sound = new AudioContext();
        const [tone, microphone] = [sound.createOscillator(), sound.createMediaStreamDestination()];
        tone.connect(microphone);
        tone.start();
        return (window.microphone = microphone.stream);
      };
    });
    async function record() {
      await button(hers, "Attach").tap();
      await button(hers.getByRole("dialog"), "Record a voice message").tap();
    }
    await record();
    await hers.getByText("The microphone is blocked. Allow it").waitFor();
    await hers.keyboard.press("Escape");
    await hers.evaluate(() => (window.allowed = true));
    await record();
    await hers.getByRole("timer").waitFor();
    await checkScreen(hers, "recorder");
    await button(hers, "Discard").tap();
    await record();
    await hers
      .getByRole("timer")
      .getByText(/0:0[2-9]|0:[1-5]/)
      .waitFor();
    // Back closes the dialog, and must not lose the recording.
    await hers.goBack();
    await button(hers, "Remove Voice message").waitFor();
    assert.equal(await hers.evaluate(() => window.microphone.active), false);

    await hers.reload();
    await button(hers.locator(".tray"), "Play voice message").tap();
    await moves(hers.locator("audio"));
    await checkScreen(hers, "tray-voice");
    await button(hers, "Send").tap();
    const kinds = async () => (await aiko.messages(room)).map(({ kind, attachments }) => [kind, attachments.length]);
    await becomes(kinds, [["audio", 1]]);

    const his = await scene.open(boris, undefined, { ...NARROW, locale: "ja" });
    const fetched = recordClipRequests(his.context());
    await his.getByText("Trip").tap();
    await button(his, "再生速度: 1×").tap();
    await his.getByRole("slider").fill("1000");
    await checkScreen(his, "voice-ja");
    assert.deepEqual(fetched, []);
    const audio = his.locator("audio");
    await audio.evaluate((one) => (one.onplaying = () => (window.began ??= [one.currentTime >= 1, one.playbackRate])));
    await button(his, "ボイスメッセージを再生").tap();
    await becomes(() => his.evaluate(() => window.began), [true, 1.5]);
  },
);
