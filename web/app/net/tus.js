// The client's side of tus 1.0. It makes one attempt; after a retryable error, the caller comes back
// with the upload's address, and the server says how far it had got.

import { ApiError, apiURL, root } from "./http.js";
import { PART, TUS, answerOf, exchange } from "./upload.js";

/** @typedef {import("./upload.js").Job} Job */

const GONE = [404, 410];

/**
 * @param {Blob} blob
 * @param {Job} job
 * @returns {Promise<import("./types.js").Upload>}
 */
export async function uploadInParts(blob, job) {
  const { signal, onProgress } = job;
  const found = await find(job);
  const url = found?.url ?? (await create(blob, job));
  for (let offset = found?.offset ?? 0; offset < blob.size;) {
    onProgress(offset);
    const request = await exchange("PATCH", url, {
      headers: { ...TUS, "Content-Type": "application/offset+octet-stream", "Upload-Offset": String(offset) },
      body: blob.slice(offset, offset + PART),
      signal,
      onProgress: (sent) => onProgress(offset + sent),
    });
    offset = offsetOf(inStep(request));
  }
  onProgress(blob.size);
  return answerOf(inStep(await exchange("POST", `${url}/finish`, { signal })));
}

/** @param {Job} job */
async function find({ resume, signal }) {
  if (!resume) return undefined;
  const request = await exchange("HEAD", resume, { headers: TUS, signal });
  return GONE.includes(request.status) ? undefined : { url: resume, offset: offsetOf(request) };
}

/**
 * @param {Blob} blob
 * @param {Job} job
 */
async function create(blob, { asFile, signal, onBegun }) {
  const metadata = asFile !== undefined && { "Upload-Metadata": `as ${base64("file")},filename ${base64(asFile)}` };
  const headers = { ...TUS, "Upload-Length": String(blob.size), ...metadata };
  const url = new URL(header(await exchange("POST", apiURL("/uploads"), { headers, signal }), "Location"), root).href;
  await onBegun(url);
  return url;
}

/**
 * An upload that has expired, or is at another offset, is for the next attempt to find or begin anew.
 * @param {XMLHttpRequest} request
 */
function inStep(request) {
  if (request.status === 409 || GONE.includes(request.status)) throw new ApiError("unavailable", "", true);
  return request;
}

/** @param {XMLHttpRequest} request */
const offsetOf = (request) => Number(header(request, "Upload-Offset"));

/**
 * A header that a successful answer must have.
 * @param {XMLHttpRequest} request
 * @param {string} name
 */
function header(request, name) {
  const value = request.status < 300 && request.getResponseHeader(name);
  if (value) return value;
  answerOf(request);
  throw new ApiError("unavailable", "", true);
}

/** @param {string} text */
const base64 = (text) => btoa(String.fromCharCode(...new TextEncoder().encode(text)));
