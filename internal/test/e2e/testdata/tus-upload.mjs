// Uploads a file with tus-js-client, in one request unless that breaks.
// Halfway it prints the upload's URL, and stands still until its input ends.
import { createReadStream, readFileSync, writeSync } from "node:fs";
import { Upload } from "tus-js-client";

const [endpoint, token, path] = process.argv.slice(2);
let paused = false;

const upload = new Upload(createReadStream(path), {
  endpoint,
  headers: { Authorization: `Bearer ${token}` },
  metadata: { as: "file", filename: "大きい file.bin" },
  retryDelays: Array(100).fill(200),
  onProgress(sent, total) {
    if (paused || sent < total / 2) return;
    paused = true;
    writeSync(1, `${upload.url}\n`);
    readFileSync(0);
  },
  onError(error) {
    throw error;
  },
});
upload.start();
