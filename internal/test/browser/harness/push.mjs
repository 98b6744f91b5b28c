// A push service on loopback that accepts whatever it is sent.

import { createECDH, randomBytes } from "node:crypto";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { listen } from "./proxy.mjs";

/** Give `origin` to --push-allow, and `subscription` to PUT /device/push. */
export async function startPushService(t) {
  const received = [];
  const server = createServer(async (request, response) => {
    received.push({ headers: request.headers, body: await buffer(request) });
    response.writeHead(201).end();
  });
  const origin = `http://127.0.0.1:${await listen(server)}`;
  t.after(() => server.close().closeAllConnections());
  const keys = {
    p256dh: createECDH("prime256v1").generateKeys("base64url"),
    auth: randomBytes(16).toString("base64url"),
  };
  return { origin, received, subscription: { endpoint: `${origin}/push`, keys } };
}
