// Rules that the app's source keeps, and that no run in Chromium would show broken.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { repository } from "./harness/parts.mjs";

/** The files under some folders whose names match, as [name, text]. */
function sources(folders, pattern) {
  return folders
    .flatMap((folder) => readdirSync(join(repository, folder), { recursive: true }).map((name) => join(folder, name)))
    .filter((name) => pattern.test(name))
    .map((name) => [name, readFileSync(join(repository, name), "utf8")]);
}

const captured = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);

/** The reasons given to Because, to a function that passes its `reason` on, or to a clip's Refusal. */
function serverReasons() {
  const entries = readdirSync(repository, { withFileTypes: true });
  const folders = entries.filter((one) => one.isDirectory() && !/^(\.|node_modules|bench|dist)/.test(one.name));
  const go = sources(
    folders.map((one) => one.name),
    /(?<!_test)\.go$/,
  )
    .map(([, text]) => text)
    .join("\n");
  const passing = captured(go, /^func (\w+)\(.*\breason\b.*\{\n(?:(?!\}).*\n)*?.*Because\(reason\)/gm);
  return new Set([
    ...captured(go, /(?:Because\(|Refusal\{(?:Reason: )?)"(\w+)"/g),
    ...captured(go, new RegExp(`\\b(?:${passing.join("|")})\\([^\\n]*?"([a-z]+(?:_[a-z]+)+)"`, "g")),
  ]);
}

test("every reason that the server gives has words in all three languages", () => {
  const phrases = sources(["web/app"], /\/reasons\.js$/).flatMap(([, text]) => captured(text, /\b(\w+):\s+["{]/g));
  const reasons = serverReasons();
  for (const known of ["no_room", "not_sender", "file_too_large", "clip_damaged"]) assert.ok(reasons.has(known), known);
  const lacking = [...reasons].filter((reason) => phrases.filter((key) => key === reason).length < 3);
  assert.deepEqual(lacking, []);
});

test("the app uses nothing that Safari 16.4 lacks", () => {
  const lacks = {
    js: /URL\.(canParse|parse)\b|[pP]opover|(Object|Map)\.groupBy|Promise\.(withResolvers|try)|AbortSignal\.any|\.(union|intersection|difference|isSubsetOf)\(|requestIdleCallback|checkVisibility|\.(keys|values|entries)\(\)\.(map|filter|find|some|every|toArray)\(|RegExp\.escape|\/[a-z]*v[a-z]*\.test\(/,
    css: /light-dark\(|@scope|field-sizing|^\s+&|:popover-open|anchor-name/m,
  };
  const found = sources(["web/app"], /\.(js|css)$/).flatMap(([name, text]) => {
    const use = text.match(lacks[name.split(".").at(-1)]);
    return use ? `${name}: ${use[0]}` : [];
  });
  assert.deepEqual(found, []);
});
