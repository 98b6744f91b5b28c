// One's own account: its name, its ways of signing in, its devices, and leaving.

import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { button, drawPicture, loadedImages, startTrip, stored } from "./harness/app.mjs";
import { PASSWORD, PHONE, becomes, browserTest, checkAccessible, online, signIn } from "./harness/index.mjs";
import { repository } from "./harness/parts.mjs";
import { listen } from "./harness/proxy.mjs";
import { confirm, line, openSettings, prove, revealed, tab } from "./harness/settings.mjs";

const read = async (scene, page, path) => (await page.request.get(`${scene.url}api/v1${path}`)).json();

async function signOut(page) {
  await button(page, "Sign out").click();
  await page.locator(".doorstep").waitFor();
}

browserTest("a person changes their picture, name, receipts, password and language", async (t) => {
  const { scene, boris } = await startTrip(t);
  const page = await scene.open(boris);
  await openSettings(page, "Account");
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, "Choose a picture").click()]);
  await chooser.setFiles(await drawPicture(page, 100, 100));
  await becomes(() => loadedImages(page.getByRole("tabpanel")), ["100×100"]);
  await button(page, "Remove picture").click();
  await becomes(async () => (await boris.call("GET", "/pictures")).people, {});

  await page.getByLabel("Display name").fill("<b>Борис</b>");
  await page.keyboard.press("Enter");
  await page.locator(".sidebar").getByText("<b>Борис</b>").waitFor();
  await page.getByRole("switch", { name: "Send receipts" }).uncheck();
  await becomes(async () => (await read(scene, page, "/me")).receipts, false);

  await page.getByLabel("Display name").fill("typed, not saved");
  await page.getByLabel("Language", { exact: true }).selectOption("ja");
  await button(page, "Switch language").click();
  assert.equal(await page.getByLabel("表示名").inputValue(), "typed, not saved");
  await becomes(async () => (await read(scene, page, "/device")).locale, "ja");

  scene.expectErrors(/40[03].*me\/password/);
  for (const [current, next, told] of [
    ["not my password", "a better password", "現在のパスワードが違います。"],
    [PASSWORD, "short", "パスワードは 8 文字以上にしてください。"],
    [PASSWORD, "a better password", "パスワードを変更しました。"],
  ]) {
    await page.getByLabel("現在のパスワード").fill(current);
    await page.getByLabel("新しいパスワード").fill(next);
    await page.keyboard.press("Enter");
    await page.getByText(told, { exact: true }).waitFor();
  }
  await boris.call("POST", "/sessions", { username: "boris", password: "a better password" });
});

browserTest("a device is added by a code that the signed-in one confirms, and namesakes are told apart", async (t) => {
  const { scene, boris } = await startTrip(t);
  scene.expectErrors(/404.*device-codes/);
  const page = await scene.open(boris, undefined, PHONE);
  await openSettings(page, "Devices");
  async function scan() {
    await button(page, "Add a device").click();
    await page.getByRole("img", { name: "The link as a QR code" }).waitFor();
    const other = await scene.visit(new URL(await page.getByLabel("Link", { exact: true }).inputValue()).hash, PHONE);
    const number = await other.locator(".match-number").innerText();
    await page.getByText(number, { exact: true }).waitFor();
    return other;
  }
  const refused = await scan();
  for (const one of [page, refused]) await checkAccessible(one);
  await button(page, "Refuse").click();
  await refused.getByText("This code is no longer valid").waitFor();

  const added = await scan();
  await added.reload();
  await button(page, "Let it in").click();
  await added.getByText("now signed in as").waitFor();
  await button(added, "Open Hagaki").click();
  await online(added);
  await page.getByText("The device is signed in.").waitFor();

  await button(line(page, "Unnamed device (2)"), "Rename").click();
  await page.getByLabel("Name", { exact: true }).fill("Kitchen");
  await page.keyboard.press("Enter");
  await line(page, "Kitchen").getByText("This device").waitFor();
  await confirm(page, line(page, "Unnamed device"), "Revoke");
  await becomes(() => line(page, "Last seen").count(), 2);
  await assert.rejects(boris.call("GET", "/me"), /401/);
});

async function addAuthenticator(page) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("WebAuthn.enable");
  const able = { hasResidentKey: true, hasUserVerification: true, isUserVerified: true };
  await devtools.send("WebAuthn.addVirtualAuthenticator", {
    options: { protocol: "ctap2", transport: "internal", ...able },
  });
}

browserTest("an account is made with only a passkey, which signs in and proves who it is", async (t) => {
  const { scene } = await startTrip(t, { host: "localhost" });
  const root = await scene.server.person("root", { admin: true });
  const page = await scene.visit(new URL((await root.call("POST", "/admin/invitations", {})).url).hash, PHONE);
  await addAuthenticator(page);
  await page.getByLabel("Display name").fill("さくら");
  await becomes(() => page.getByLabel("Username").inputValue(), "sakura");
  await button(page, "Use a passkey instead").click();
  await button(page, "Not now").click();

  await openSettings(page, "Account");
  await line(page, "Last used").waitFor();
  assert.equal(await button(page, "Remove").count(), 0, "the only way in stays");
  await signOut(page);
  await button(page, "Use a passkey").click();
  await openSettings(page, "Account");
  await button(page, "Add a passkey").click();
  await button(page, "Use a passkey").waitFor();
  await checkAccessible(page);
  await button(page, "Use a passkey").click();
  await page.getByText("This device already has a passkey").waitFor();
});

browserTest("a passkey is added with the password, and then replaces it", async (t) => {
  const { scene, boris } = await startTrip(t, { host: "localhost" });
  const page = await scene.visit();
  await addAuthenticator(page);
  await signIn(page, "boris");
  await openSettings(page, "Account");
  await button(page, "Add a passkey").click();
  await prove(page, PASSWORD);
  await confirm(page, page, "Remove password");
  await button(page, "Set a password").waitFor();
  await assert.rejects(boris.signIn(), /401/);
  await signOut(page);
  await button(page, "Use a passkey").click();
  await page.locator(".sidebar footer").getByText("Boris").waitFor();
});

const providerTest = existsSync(join(repository, "node_modules", "oidc-provider"))
  ? browserTest
  : (name) => test(name, { skip: "needs the npm package oidc-provider" });

/** Starts a scene beside a certified OpenID Provider, whose own sign-in page takes any name. */
async function startFederated(t, ...flags) {
  const { Provider } = await import("oidc-provider");
  const server = createServer();
  const issuer = `http://127.0.0.1:${await listen(server)}`;
  t.after(() => server.close().closeAllConnections());
  const client = ["--oidc-client-id", "hagaki", "--oidc-client-secret", "a secret", "--oidc-name", "Family ID"];
  // Another site than the provider's, so that the browser treats cookies as it would in earnest.
  const trip = await startTrip(t, { host: "localhost", flags: ["--oidc-issuer", issuer, ...client, ...flags] });
  const provider = new Provider(issuer, {
    clients: [{ client_id: "hagaki", client_secret: "a secret", redirect_uris: [trip.scene.url] }],
    jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
    pkce: { required: () => true },
    claims: { profile: ["name", "preferred_username"] },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, name: "Бабушка", preferred_username: "aiko" }) }),
    ttl: { Interaction: 600, Session: 600, Grant: 600, AccessToken: 600, IdToken: 600 },
  });
  // Its pages ask for a font on the web.
  provider.use(async (context, next) => {
    await next();
    if (typeof context.body === "string") context.body = context.body.replace(/@import url\(.*?\);/, "");
  });
  server.on("request", provider.callback());
  trip.scene.expectErrors(/favicon/);
  return trip;
}

async function atProvider(page, subject, { consent = true } = {}) {
  await page.locator("[name=login]").fill(subject);
  await page.locator("[name=password]").fill("anything");
  await button(page, "Sign-in").click();
  if (consent) await button(page, "Continue").click();
}

const viaProvider = (page) => page.getByRole("button", { name: /Continue with .Family ID/ }).click();

providerTest("the provider makes an account that lands in the room, and proves who deletes it", async (t) => {
  const { scene } = await startFederated(t, "--oidc-sign-up");
  const root = await scene.server.person("root", { admin: true });
  const { roomId } = await root.createRoom("Family");
  const page = await scene.visit(new URL((await root.call("POST", `/rooms/${roomId}/invitations`, {})).url).hash);
  await viaProvider(page);
  await atProvider(page, "subject-1");
  await page.waitForURL(`${scene.url}rooms/${roomId}`);
  await online(page);
  const { actorId, displayName } = await read(scene, page, "/me");
  assert.deepEqual([actorId, displayName], ["aiko2", "Бабушка"], "a name is no claim to Aiko's account");

  async function askToDelete() {
    await button(page, "Delete account").click();
    await page.getByRole("radio", { name: "Keep them" }).check();
    await button(page, "Delete for good").click();
  }
  await button(page, "Not now").click();
  await openSettings(page, "Account");
  await askToDelete();
  await viaProvider(page);
  await atProvider(page, "subject-1", { consent: false });
  await page.getByText("Confirmed.").waitFor();
  await askToDelete();
  await page.locator(".doorstep").waitFor();
  assert.ok((await root.call("GET", "/people")).people.find((one) => one.actorId === "aiko2").deleted);
});

providerTest("without sign-up, the provider signs in only an account that was linked to it", async (t) => {
  const { scene } = await startFederated(t);
  scene.expectErrors(/403.*oidc\/finish/);
  const page = await scene.visit();
  await viaProvider(page);
  await atProvider(page, "subject-1");
  await page.getByText("is not linked to your account").waitFor();
  await button(page, "Go back").click();

  await signIn(page, "boris");
  await openSettings(page, "Account");
  await page.getByRole("button", { name: /Link .Family ID/ }).click();
  await prove(page, PASSWORD);
  await atProvider(page, "subject-1", { consent: false });
  await button(page, "Unlink").waitFor();
  await signOut(page);
  await viaProvider(page);
  await page.locator(".sidebar footer").getByText("Boris").waitFor();
});

browserTest("a person downloads what they sent, and deletes their account with it", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  await boris.send(room, "his words");
  await aiko.send(room, "her words");
  const page = await scene.open(boris, undefined, PHONE);
  await openSettings(page, "Account");
  await button(page, "Download all that I sent").click();
  const [download] = await Promise.all([page.waitForEvent("download"), prove(page, PASSWORD)]);
  assert.match(download.suggestedFilename(), /boris.*\.zip$/);
  assert.match(readFileSync(await download.path(), "latin1"), /^PK.*Trip\/messages\.jsonl/s);

  await button(page, "Delete account").click();
  await page.getByRole("radio", { name: "Delete them too" }).check();
  await checkAccessible(page);
  await button(page, "Delete for good").click();
  await page.locator(".doorstep").waitFor();
  assert.deepEqual(await page.evaluate(() => indexedDB.databases()), []);
  await becomes(async () => (await stored(aiko, room)).filter(Boolean), ["her words"]);
});

browserTest("an administrator manages invitations, people, bots and storage", async (t) => {
  const { scene, aiko, boris, room } = await startTrip(t);
  const page = await scene.open(await scene.server.person("root", { admin: true }));
  await openSettings(page, "Invitations");
  await page.getByText("No phone can join or ring.").waitFor();
  const links = [];
  for (const label of ["", "", "Mum"]) {
    await page.getByLabel("Who it is for").fill(label);
    await button(page, "Create invitation").click();
    await page.getByText("This link opens only on the computer").waitFor();
    if (label) await checkAccessible(page);
    links.push(await revealed(page, "Invitation link"));
  }
  assert.equal(new Set(await line(page, "0 of 1 used").locator("strong").allInnerTexts()).size, 3);
  await confirm(page, line(page, "Mum"), "Withdraw");
  await line(page, "Mum").waitFor({ state: "detached" });
  await assert.rejects(aiko.call("POST", "/invitations/check", { invitation: links[2].split("=")[1] }), /404/);

  await tab(page, "People");
  await confirm(page, line(page, "@aiko"), "Make administrator");
  await becomes(async () => (await aiko.call("GET", "/me")).admin, true);
  await button(line(page, "@boris"), "Reset password").click();
  const his = await scene.visit(new URL(await revealed(page, "Link")).hash, PHONE);
  await his.getByLabel("New password").fill("of his own choosing");
  await checkAccessible(his);
  await button(his, "Set password").click();
  await his.getByRole("dialog", { name: "Your password was reset" }).getByText("@root").waitFor();
  await Promise.all([his.waitForResponse("**/me/resets"), button(his, "Got it").click()]);
  assert.equal((await read(scene, his, "/me")).passwordResets, undefined);
  await his.close();

  const signIn = () => boris.call("POST", "/sessions", { username: "boris", password: "of his own choosing" });
  await confirm(page, line(page, "@boris"), "Disable");
  await line(page, "@boris").getByText("Disabled").waitFor();
  await assert.rejects(signIn, /403/);
  await button(line(page, "@boris"), "Enable").click();
  await button(line(page, "@boris"), "Disable").waitFor();
  await signIn();
  await button(line(page, "@boris"), "Delete").click();
  await page.getByRole("radio", { name: "Keep them" }).check();
  await button(page, "Delete for good").click();
  await prove(page, PASSWORD);
  await line(page, "@boris").waitFor({ state: "detached" });

  await tab(page, "Bots");
  await page.getByLabel("Username").fill("doorbell");
  await page.keyboard.press("Enter");
  await page.getByLabel("Token", { exact: true }).waitFor();
  await page.mouse.click(2, 2);
  const whoIs = (token) => Object.assign(Object.create(aiko), { token }).call("GET", "/me");
  const first = await revealed(page, "Token");
  await button(page, "Rename").click();
  await page.getByLabel("Name", { exact: true }).fill("Front door");
  await page.keyboard.press("Enter");
  await becomes(async () => (await whoIs(first)).displayName, "Front door");
  await confirm(page, page, "New token");
  const second = await revealed(page, "Token");
  await assert.rejects(whoIs(first), /401/);
  await confirm(page, page, "Revoke token");
  await page.getByText("No token").waitFor();
  await assert.rejects(whoIs(second), /401/);
  await confirm(page, page, "Disable");
  await line(page, "Front door").getByText("Disabled").waitFor();

  await aiko.send(room, "", { attachments: [await aiko.upload((await drawPicture(page, 640, 480)).buffer)] });
  await tab(page, "Storage");
  await line(page, "Aiko").getByText("kB in 1 attachment").waitFor();
  await page.getByText("Uploads may take another").waitFor();
});
