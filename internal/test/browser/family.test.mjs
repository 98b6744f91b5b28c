// From an empty folder to a guest's phone ringing, over a certificate from Pebble. Headless Chromium
// has no push service, so PushManager is a stand-in, and the push is decrypted here.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createDecipheriv, createECDH, createHash, hkdfSync, randomBytes } from "node:crypto";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { connect } from "node:tls";
import { button, say } from "./harness/app.mjs";
import {
  PASSWORD,
  PHONE,
  Profiles,
  becomes,
  browser,
  browserTest,
  eventually,
  online,
  startPushService,
} from "./harness/index.mjs";
import { repository } from "./harness/parts.mjs";
import { freePort } from "./harness/proxy.mjs";
import { Server } from "./harness/server.mjs";
import { revealed } from "./harness/settings.mjs";

/** From opening the link to a phone that has rung, apart from typing and the browser's own question. */
const GUEST_TAPS = 6;

async function startPebble(t, plain, secure) {
  const command = ["run", "./internal/test/authority/pebble", plain, secure];
  const child = spawn("go", command, { cwd: repository, stdio: ["pipe", "pipe", "inherit"] });
  t.after(() => child.stdin.end());
  for await (const line of createInterface({ input: child.stdout })) return JSON.parse(line);
  throw new Error("Pebble did not start");
}

/** Verifies the server's chain against the root, and gives the pin of its issuer for Chromium. */
async function issuerPin(port, { domain, root }) {
  const socket = connect({ host: "127.0.0.1", port, servername: domain, ca: root });
  await once(socket, "secureConnect");
  const key = socket.getPeerX509Certificate().issuerCertificate.publicKey.export({ type: "spki", format: "der" });
  socket.destroy();
  return createHash("sha256").update(key).digest("base64");
}

/** RFC 8291, for one record. */
function decrypt(body, device, auth) {
  const [salt, sender, record] = [body.subarray(0, 16), body.subarray(21, 86), body.subarray(86)];
  const info = Buffer.concat([Buffer.from("WebPush: info\0"), device.getPublicKey(), sender]);
  const secret = hkdfSync("sha256", device.computeSecret(sender), auth, info, 32);
  const derive = (what, size) => Buffer.from(hkdfSync("sha256", secret, salt, `Content-Encoding: ${what}\0`, size));
  const cipher = createDecipheriv("aes-128-gcm", derive("aes128gcm", 16), derive("nonce", 12));
  cipher.setAuthTag(record.subarray(-16));
  const padded = Buffer.concat([cipher.update(record.subarray(0, -16)), cipher.final()]);
  return JSON.parse(padded.subarray(0, padded.lastIndexOf(2)));
}

/** Runs in the guest's pages. */
function equipPhone(subscription) {
  addEventListener("touchstart", () => globalThis.countTap(), true);
  let held = null;
  PushManager.prototype.getSubscription = async () => held;
  PushManager.prototype.subscribe = async ({ applicationServerKey }) =>
    (held = { options: { applicationServerKey }, toJSON: () => subscription, unsubscribe: async () => (held = null) });
}

browserTest("a guest goes from a room's link to a push, on a server that began as an empty folder", async (t) => {
  const [plain, secure] = [await freePort(), await freePort()];
  const pebble = await startPebble(t, `127.0.0.1:${plain}`, `127.0.0.1:${secure}`);
  const service = await startPushService(t);
  const server = new Server([
    ...["--domain", pebble.domain, "--acme-directory", pebble.directory, "--push-allow", service.origin],
    ...["--http-listen", `127.0.0.1:${plain}`, "--https-listen", `127.0.0.1:${secure}`],
  ]);
  const profiles = new Profiles();
  t.after(() => profiles.close().finally(() => server.remove()));
  process.env.SSL_CERT_FILE = `${server.data}.pem`;
  writeFileSync(process.env.SSL_CERT_FILE, pebble.own);
  t.after(() => rmSync(process.env.SSL_CERT_FILE));
  await server.start();
  await browser({
    names: { [`${pebble.domain}:443`]: `127.0.0.1:${secure}`, [`${pebble.domain}:80`]: `127.0.0.1:${plain}` },
    args: [`--ignore-certificate-errors-spki-list=${await eventually(() => issuerPin(secure, pebble))}`],
  });

  const host = await (await profiles.context()).newPage();
  await host.goto(await eventually(() => server.output.join("\n").match(/https:\S+#invite=\S+/)[0]));
  await host.getByLabel("Display name").fill("Ana");
  await becomes(() => host.getByLabel("Username").inputValue(), "ana");
  await host.getByLabel("Password").fill(PASSWORD);
  await button(host, "Create account").click();
  await button(host, "Not now").click();
  await button(host, "Start a conversation").click();
  await button(host, "New room").click();
  await host.getByLabel("Room name").fill("Family");
  await host.keyboard.press("Enter");
  await button(host, "Room details").click();
  await button(host, "Invite with a link").click();
  await button(host, "Create invitation").click();
  await host.getByRole("img", { name: "The link as a QR code" }).waitFor();
  const link = await revealed(host, "Invitation link");
  await host.reload();

  const [device, auth] = [createECDH("prime256v1"), randomBytes(16)];
  const keys = { p256dh: device.generateKeys("base64url"), auth: auth.toString("base64url") };
  const phone = await profiles.context({ ...PHONE, serviceWorkers: "allow", permissions: ["notifications"] });
  let taps = 0;
  await phone.exposeFunction("countTap", () => taps++);
  await phone.addInitScript(equipPhone, { ...service.subscription, keys });
  const guest = await phone.newPage();
  // Someone who types the address leaves out the s.
  await guest.goto(link.replace("https:", "http:"));
  await guest.getByRole("heading", { name: /Ana. invites you to .Family/ }).waitFor();
  assert.equal(guest.url(), link);
  await guest.getByLabel("Display name").tap();
  await guest.keyboard.insertText("Бабушка");
  await becomes(() => guest.getByLabel("Username").inputValue(), "babushka");
  await guest.getByLabel("Password").tap();
  await guest.keyboard.insertText(PASSWORD);
  await button(guest, "Create account").tap();
  await guest.getByRole("heading", { name: "Family" }).waitFor();
  await online(guest);

  await button(guest, "Turn on notifications").tap();
  await button(guest, "Send a test ring").tap();
  await button(guest, "Done").tap();
  assert.equal(decrypt(service.received.pop().body, device, auth).notification.title, "Hagaki");
  t.diagnostic(`the guest tapped ${taps} times`);
  assert.equal(taps, GUEST_TAPS);
  await guest.close();

  await say(host, "Welcome!");
  const { notification } = decrypt(await eventually(() => service.received[0].body), device, auth);
  assert.equal(notification.body, "New message");
  assert.equal(new URL(notification.navigate).origin, `https://${pebble.domain}`);
});
