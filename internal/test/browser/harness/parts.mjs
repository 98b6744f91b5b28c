// Finds what the browser tests need. A part that is absent is `undefined`.

import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const repository = fileURLToPath(new URL("../../../..", import.meta.url));

export function program(...names) {
  const folders = process.env.PATH.split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

export const chromiumPath =
  process.env.HAGAKI_TEST_CHROMIUM ?? program("chromium", "chromium-browser", "google-chrome");

export const photos = [process.env.HAGAKI_TEST_PHOTOS, resolve(repository, "../shared/photos")]
  .filter(Boolean)
  .find(existsSync);

/** The path of one of the sample photos. */
export const photo = (name) => join(photos, name);

let built = process.env.HAGAKI_TEST_BINARY;

/** The hagaki binary, built once if none was named. */
export function binary() {
  if (!built) {
    const folder = mkdtempSync(join(tmpdir(), "hagaki-build-"));
    process.on("exit", () => rmSync(folder, { recursive: true }));
    built = join(folder, "hagaki");
    execFileSync("go", ["build", "-o", built, "./cmd/hagaki"], { cwd: repository });
  }
  return built;
}
