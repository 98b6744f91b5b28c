// What decides whether this device rings, kept as the server and the browser last told it.

import { api } from "../net/http.js";
import { observable } from "../state/observe.js";

/** @typedef {"none" | "content-free" | "sender" | "preview"} Level */
/**
 * @typedef {object} Device
 * @property {Level} level
 * @property {Level} serverLevel
 * @property {string} locale
 * @property {string} vapidKey
 * @property {{type: "webpush" | "ntfy" | "feed", host: string} | null} push
 * @property {"target-gone" | "signed-out" | "moved"} [pushLost]
 * @property {{covered: boolean, among: number, pushesPerDay: number, slotSeconds: number}} [cover]
 */

export const ringing = observable({
  device: /** @type {Device | undefined} */ (undefined),
  /** @type {Record<string, {level: Level, mentionsOnly: boolean} | undefined>} the choices for rooms that have one */
  rooms: {},
  permission: globalThis.Notification?.permission,
  /** Whether push has had its chance to resume by itself. */
  settled: false,
});

/**
 * Gives a function that keeps a call's answer, unless that of a later call has been kept.
 * @template T
 * @param {(answer: T) => unknown} keep
 * @returns {(call: Promise<T>) => Promise<T>}
 */
function newest(keep) {
  let [asked, kept] = [0, 0];
  return async (call) => {
    const turn = ++asked;
    const answer = await call;
    if (turn > kept) keep(answer);
    kept = Math.max(kept, turn);
    return answer;
  };
}

const keepDevice = newest((/** @type {Device} */ device) => {
  Object.assign(ringing, { device, permission: globalThis.Notification?.permission });
});
const keepChoices = newest((/** @type {{rooms: typeof ringing.rooms}} */ { rooms }) => (ringing.rooms = rooms));

export const loadDevice = () => keepDevice(api.get("/device"));

/** @param {{level?: Level, locale?: string, cover?: boolean}} patch */
export const changeDevice = (patch) => keepDevice(api.patch("/device", patch));

export const loadRoomChoices = () => keepChoices(api.get("/me/notifications"));
