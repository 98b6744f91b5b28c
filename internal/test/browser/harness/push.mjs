// Stand-ins for what headless Chromium lacks: a push service on loopback, and subscribing to one.

import { createECDH, randomBytes } from "node:crypto";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { listen } from "./proxy.mjs";

/** Give `origin` to --push-allow, and `subscription` to PUT /device/push. It accepts all, until `answer` is changed. */
export async function startPushService(t) {
  const received = [];
  const answer = { status: 201, reason: "" };
  const server = createServer(async (request, response) => {
    received.push({ headers: request.headers, body: await buffer(request) });
    response.writeHead(answer.status, { "Content-Type": "application/json" });
    response.end(JSON.stringify({ reason: answer.reason }));
  });
  const origin = `http://127.0.0.1:${await listen(server)}`;
  t.after(() => server.close().closeAllConnections());
  const keys = {
    p256dh: createECDH("prime256v1").generateKeys("base64url"),
    auth: randomBytes(16).toString("base64url"),
  };
  return { origin, received, answer, subscription: { endpoint: `${origin}/push`, keys } };
}

export const INSTALLED = { serviceWorkers: "allow", permissions: ["notifications"] };

/** Calls the API as the page's own device. */
export async function asDevice(scene, page, method, path, data) {
  const answer = await page.request.fetch(`${scene.url}api/v1${path}`, { method, data, failOnStatusCode: true });
  return answer.status() === 204 ? undefined : answer.json();
}

/** Runs in the page. Each new subscription has its own address. */
export function standInPushManager({ endpoint, keys }) {
  const held = () => JSON.parse(localStorage.getItem("subscription"));
  PushManager.prototype.getSubscription = async () =>
    held() && {
      options: { applicationServerKey: Uint8Array.from(held().key).buffer },
      toJSON: () => ({ endpoint: held().endpoint, keys }),
      unsubscribe: async () => localStorage.removeItem("subscription"),
    };
  PushManager.prototype.subscribe = async function ({ userVisibleOnly, applicationServerKey }) {
    if (!userVisibleOnly || applicationServerKey.length !== 65) throw new DOMException("", "NotAllowedError");
    const fresh = { endpoint: `${endpoint}/${crypto.randomUUID()}`, key: [...applicationServerKey] };
    localStorage.setItem("subscription", JSON.stringify(held() ?? fresh));
    return this.getSubscription();
  };
}
