// Modules that are not part of the first load. One that has a style sheet exports the promise of
// `loadStyles` as `styles`.

import { t } from "../i18n/common.js";
import { h, report, toast } from "./dom.js";

/** @type {Set<string>} the source text of the imports under way, which tells their callers apart */
const loading = new Set();

/**
 * @template M
 * @param {() => Promise<M>} load
 */
async function ready(load) {
  const module = await load();
  await /** @type {{styles?: unknown}} */ (module).styles;
  return module;
}

/**
 * Loads a module and uses it, in answer to a press. A second press while it loads does nothing.
 * @template M
 * @param {() => Promise<M>} load
 * @param {(module: M) => unknown} use
 */
export async function lazy(load, use) {
  if (loading.has(String(load))) return;
  loading.add(String(load));
  const module = await ready(load).catch(() => toast(t("notLoaded")));
  loading.delete(String(load));
  try {
    if (module) await use(module);
  } catch (error) {
    report(error);
  }
}

/**
 * An element that gives way to a module's view once that has loaded.
 * @template M
 * @param {() => Promise<M>} load
 * @param {(module: M) => Node} view
 */
export function mount(load, view) {
  const place = h("div", { class: "mounted" });
  ready(load).then(
    (module) => place.append(view(module)),
    () => place.append(h("p", { class: "hint" }, t("notLoaded"))),
  );
  return place;
}
