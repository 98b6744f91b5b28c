// The style sheets that the parts in controls.js need.

import { loadStyles } from "../ui/dom.js";

export const styles = Promise.all(
  ["settings.css", "controls.css"].map((name) => loadStyles(new URL(name, import.meta.url))),
);
