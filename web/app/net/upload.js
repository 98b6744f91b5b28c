import { apiURL, readAnswer } from "./http.js";

const STALLED = 60_000; // without a byte leaving
const PROCESSING = 180_000; // from the last byte to the answer

/**
 * Uploads a photo. It uses XMLHttpRequest because fetch reports no progress.
 * @param {Blob} blob
 * @param {AbortSignal} signal
 * @param {(fraction: number) => void} onProgress
 * @returns {Promise<import("./types.js").Upload>}
 */
export async function upload(blob, signal, onProgress) {
  signal.throwIfAborted();
  const request = new XMLHttpRequest();
  const abort = () => request.abort();
  let watchdog = setTimeout(abort, STALLED);
  request.upload.onprogress = ({ loaded, total }) => {
    clearTimeout(watchdog);
    watchdog = setTimeout(abort, loaded < total ? STALLED : PROCESSING);
    onProgress(total ? loaded / total : 0);
  };
  signal.addEventListener("abort", abort);
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.open("POST", apiURL("/media"));
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.send(blob);
  });
  clearTimeout(watchdog);
  signal.removeEventListener("abort", abort);
  return readAnswer(request.status, request.responseText);
}
