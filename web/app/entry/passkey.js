// Passkeys, between the server's JSON and the browser's buffers. Safari before 18.4 cannot convert them itself.

import { api } from "../net/http.js";
import { t } from "./strings.js";

/** @param {string} text base64url */
const decode = (text) => Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));

/** @param {ArrayBuffer} buffer */
function encode(buffer) {
  const text = btoa(String.fromCharCode(...new Uint8Array(buffer)));
  return text.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/**
 * A passkey belongs to the public address, so it is no use where the app was opened by another.
 * @param {import("./enter.js").Ways} ways
 */
export function passkeysWork({ passkeys, publicUrl }) {
  return passkeys && "PublicKeyCredential" in window && new URL(publicUrl).origin === location.origin;
}

/**
 * Has the device make a passkey.
 * @param {string} path the call that gives the options
 * @param {object} [body]
 */
export async function createPasskey(path, body) {
  const { publicKey } = await api.post(path, body);
  publicKey.challenge = decode(publicKey.challenge);
  for (const holder of [publicKey.user, ...(publicKey.excludeCredentials ?? [])]) holder.id = decode(holder.id);
  return answer(navigator.credentials.create({ publicKey }), ["attestationObject"]);
}

/** Has the device sign a challenge with a passkey that the person picks. */
export async function usePasskey() {
  const { publicKey } = await api.post("/passkeys/challenge");
  publicKey.challenge = decode(publicKey.challenge);
  return answer(navigator.credentials.get({ publicKey }), ["authenticatorData", "signature", "userHandle"]);
}

/**
 * @param {Promise<any>} asked
 * @param {string[]} parts of the response, besides the client's data
 */
async function answer(asked, parts) {
  const { id, type, response } = await asked.catch((error) => {
    throw new Error(t(error.name === "InvalidStateError" ? "passkeyExists" : "passkeyCancelled"));
  });
  const encoded = ["clientDataJSON", ...parts].map((part) => [part, encode(response[part])]);
  return { id, rawId: id, type, response: Object.fromEntries(encoded) };
}
