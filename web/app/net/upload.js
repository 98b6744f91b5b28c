// Gets bytes to the server: a small file in one request, and a large one by tus.js.

import { ApiError, api, apiURL, path, readAnswer } from "./http.js";

/** @typedef {import("./types.js").Upload} Upload */

/**
 * @typedef {object} Job
 * @property {string} [asFile] the name under which it may be stored unchanged
 * @property {string} [resume] the address that `onBegun` was given in an earlier attempt
 * @property {AbortSignal} signal
 * @property {(address: string) => Promise<unknown>} onBegun
 * @property {(sent: number) => void} onProgress
 */

export const PART = 8 << 20;
export const TUS = { "Tus-Resumable": "1.0.0" };

const STALLED = 60_000; // without a byte leaving
const PROCESSING = 180_000; // from the last byte to the answer

/**
 * @param {Blob} blob
 * @param {Job} job
 * @returns {Promise<Upload>}
 */
export async function upload(blob, job) {
  if (blob.size > PART) return (await loadTus()).uploadInParts(blob, job);
  const url = apiURL("/media", job.asFile === undefined ? {} : { as: "file", name: job.asFile });
  const headers = { "Content-Type": "application/octet-stream" };
  return answerOf(await exchange("POST", url, { ...job, headers, body: blob }));
}

let failedLoads = 0;

/** @returns {Promise<typeof import("./tus.js")>} */
function loadTus() {
  // A browser may remember that an address failed to load for as long as the page lives.
  return import(failedLoads ? `./tus.js?${failedLoads}` : "./tus.js").catch(() => {
    failedLoads++;
    throw new ApiError("offline", "", true);
  });
}

/**
 * Asks for the server's limits, and gives a function that says why a file would be refused.
 * @returns {Promise<(file: {kind: string, size: number}) => ApiError | undefined>}
 */
export async function checkLimits() {
  const { maxUpload, maxFile, quota, used, room } = await api.get("/media/limits");
  /** @type {(code: string, reason: string, limit?: number) => ApiError} */
  const refusal = (code, reason, limit) => ApiError.from({ code, message: "", reason, limit });
  return ({ kind, size }) => {
    if (kind === "image" && size > maxUpload) return refusal("too_large", "picture_too_large", maxUpload);
    if (kind !== "image" && size > maxFile) return refusal("too_large", "file_too_large", maxFile);
    if (quota && used + size > quota) return refusal("quota_exceeded", "quota_full", quota);
    return size > room ? refusal("quota_exceeded", "disk_full") : undefined;
  };
}

/**
 * @param {string} ref
 * @returns {Promise<Upload>}
 */
export function copy(ref) {
  return exchange("POST", apiURL(path`/media/${ref}/copy`), {}).then(answerOf);
}

/**
 * Gives a video the poster that a server without ffmpeg cannot make. If that is refused, it goes without.
 * @param {string} ref
 * @param {Blob} body
 * @param {AbortSignal} signal
 */
export function putPoster(ref, body, signal) {
  return exchange("PUT", apiURL(path`/media/${ref}/poster`), { body, signal })
    .then(answerOf)
    .catch((error) => (error.retryable ? Promise.reject(error) : undefined));
}

/**
 * Frees the room of uploads that no message will claim. The server sweeps up whatever this misses.
 * @param {Upload[]} finished
 * @param {string} [unfinished]
 */
export function abandon(finished, unfinished) {
  for (const { ref } of finished) api.delete(path`/media/${ref}`).catch(() => {});
  if (unfinished) void exchange("DELETE", unfinished, { headers: TUS });
}

/** @param {XMLHttpRequest} request */
export function answerOf(request) {
  return readAnswer(request.status, request.responseText);
}

/**
 * One request, whose status is 0 if nothing answered. It uses XMLHttpRequest because fetch reports no progress.
 * @param {string} method
 * @param {string} url
 * @param {{headers?: Record<string, string>, body?: Blob} & Partial<Job>} options
 */
export async function exchange(method, url, { headers = {}, body, signal, onProgress }) {
  const request = new XMLHttpRequest();
  if (signal?.aborted) return request;
  const abort = () => request.abort();
  let watchdog = setTimeout(abort, method === "POST" && !body ? PROCESSING : STALLED);
  request.upload.onprogress = ({ loaded, total }) => {
    clearTimeout(watchdog);
    watchdog = setTimeout(abort, loaded < total ? STALLED : PROCESSING);
    onProgress?.(loaded);
  };
  signal?.addEventListener("abort", abort);
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.open(method, url);
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.send(body);
  });
  clearTimeout(watchdog);
  signal?.removeEventListener("abort", abort);
  return request;
}
