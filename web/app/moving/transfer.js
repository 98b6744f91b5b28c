// Lets the server read an export over a socket, a piece at a time. The files never leave as a whole.

import { ApiError, apiURL } from "../net/http.js";
import "./reasons.js";

/**
 * @typedef {object} Request
 * @property {File[]} files one export, or the files of a folder
 * @property {string} timeZone
 * @property {string} [dateOrder]
 * @property {string} [chat]
 * @property {string} [room] without it, the server only says what the export holds
 */

/**
 * @typedef {object} Summary
 * @property {"whatsapp" | "telegram" | "hagaki"} source
 * @property {string} name
 * @property {number} messages
 * @property {string} first
 * @property {string} last
 * @property {number} authors
 * @property {{name: string, messages: number}[]} people
 * @property {number} attachments
 * @property {number} bytes
 * @property {number} missing
 * @property {string[]} missingNames
 * @property {number} notices
 * @property {boolean} zoneless
 * @property {number} assumed
 * @property {number[]} undated
 */

/** @typedef {{chats?: {id: string, name: string, messages?: number}[], date?: string, readings?: Record<string, string>}} Question */
/** @typedef {{time: string, name: string, why: {code: string, message: string}}} Problem */
/** @typedef {{roomId: string, messages: number, attachments: number, skipped: number, added: number, problems: Problem[]}} Report */
/** @typedef {{summary?: Summary, question?: Question, report?: Report}} Answer */

/** The server speaks twice a second, but not past a piece that is still on its way up. */
const SILENCE = 150_000;
/** How many tries in a row may fail without any progress. */
const TRIES = 5;

/** @param {File[]} files */
function listing(files) {
  const folder = files[0].webkitRelativePath.split("/")[0];
  const inFolder = (/** @type {File} */ file) => file.webkitRelativePath.slice(folder.length + 1) || file.name;
  return { folder, files: files.map((file) => ({ path: inFolder(file), size: file.size })) };
}

/**
 * @param {Request} request
 * @param {AbortSignal} signal
 * @param {(done: number) => void} onProgress
 * @returns {Promise<Answer>}
 */
function attempt({ files, ...options }, signal, onProgress) {
  signal.throwIfAborted();
  const socket = new WebSocket(apiURL("/imports").replace(/^http/, "ws"));
  const over = new AbortController();
  let timer = 0;
  return new Promise((resolve, reject) => {
    const lost = () => reject(new ApiError("offline", "", true));
    function heard() {
      clearTimeout(timer);
      timer = setTimeout(lost, SILENCE);
    }
    heard();
    signal.addEventListener("abort", () => reject(signal.reason), { signal: over.signal });
    socket.onclose = lost;
    socket.onopen = () => socket.send(JSON.stringify({ ...options, ...listing(files) }));
    socket.onmessage = ({ data }) => {
      heard();
      const frame = JSON.parse(data);
      if (frame.type === "progress") onProgress(frame.done);
      else if (frame.type === "error") reject(ApiError.from(frame.error));
      else if (frame.type !== "read") resolve(frame);
      else {
        const piece = files[frame.file].slice(frame.offset, frame.offset + frame.length);
        piece.arrayBuffer().then(
          (bytes) => socket.readyState === WebSocket.OPEN && socket.send(bytes),
          () => reject(ApiError.from({ code: "invalid", message: "", reason: "import_file_gone" })),
        );
      }
    };
  }).finally(() => {
    clearTimeout(timer);
    over.abort();
    socket.onmessage = null;
    socket.close();
  });
}

/**
 * Asks until there is an answer. Asking again is safe: an import goes on where it stopped.
 * @param {Request} request
 * @param {AbortSignal} signal
 * @param {(done: number) => void} [onProgress] hears how many messages have been dealt with
 */
export async function transfer(request, signal, onProgress) {
  let furthest = 0;
  for (let failures = 1; ; failures++) {
    try {
      return await attempt(request, signal, (done) => {
        if (done <= furthest) return;
        [furthest, failures] = [done, 1];
        onProgress?.(done);
      });
    } catch (error) {
      if (!(error instanceof ApiError && error.retryable) || failures === TRIES) throw error;
      await new Promise((resolve) => setTimeout(resolve, 500 * 2 ** failures));
    }
  }
}
