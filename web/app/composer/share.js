// Receives what another app has shared. The service worker has put it in a cache; here it goes into
// the draft of a room that the person chooses, and nothing is sent until they press Send.

import { root } from "../net/http.js";
import { chooseRoom } from "../rooms/choose.js";
import { addFiles } from "./intake.js";
import { t } from "./lazy.strings.js";

/** @param {import("../shell/app.js").App} app */
export async function receiveShare(app) {
  const name = `hagaki-share ${root.href}`;
  const cache = await caches.open(name);
  const shares = await cache.keys();
  const roomId = shares.length > 0 && (await chooseRoom(app.store, t("shareTo")));
  if (roomId) app.open(roomId);
  for (const share of shares) {
    const form = roomId && (await (await cache.match(share))?.formData());
    if (roomId && form) {
      const place = { roomId, slot: "" };
      await app.session.drafts.giveBack(place, { text: wordsOf(form), files: [] });
      // A share of words alone comes with one nameless, empty file.
      const files = form.getAll("files").flatMap((file) => (file instanceof File && file.name ? [file] : []));
      if (files.length > 0) await addFiles(app.session, place, files);
    }
    await cache.delete(share);
  }
  if ((await cache.keys()).length === 0) await caches.delete(name);
}

/**
 * Apps often repeat the title or the address in the text.
 * @param {FormData} form
 */
function wordsOf(form) {
  const [title, text, url] = ["title", "text", "url"].map((name) =>
    String(form.get(name) ?? "")
      .replace(/\r\n?/g, "\n")
      .trim(),
  );
  return [!text.includes(title) && title, text, !text.includes(url) && url].filter(Boolean).join("\n");
}
