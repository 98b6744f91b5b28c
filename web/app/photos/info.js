// What only the attachment store knows: a file's name and size, and whether a clip is being converted.

import { api, path } from "../net/http.js";
import { ObservableMap } from "../state/observe.js";
import { follow } from "../ui/live.js";

/** @type {ObservableMap<string, import("../net/types.js").MediaInfo>} by reference */
export const infos = new ObservableMap();

/** @param {string} ref */
export async function fetchInfo(ref) {
  /** @type {import("../net/types.js").MediaInfo} */
  const info = await api.get(path`/media/${ref}/info`);
  infos.set(ref, info);
  return info;
}

/**
 * Asks for what `element` needs, and again after each reconnection until it has come.
 * @template {HTMLElement} E
 * @param {E} element
 * @param {import("../net/socket.js").Connection} connection
 * @param {string} ref
 */
export function needingInfo(element, connection, ref) {
  return follow(element, () => {
    if (connection.state === "online" && !infos.has(ref)) fetchInfo(ref).catch(() => {});
  });
}
