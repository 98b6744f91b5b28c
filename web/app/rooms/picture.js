// Choosing the picture of a person or a room. It is uploaded, and so cleaned, like any photo.

import { errorText } from "../i18n/common.js";
import { api, path } from "../net/http.js";
import { upload } from "../net/upload.js";
import { observable } from "../state/observe.js";
import { button, h } from "../ui/dom.js";
import { live } from "../ui/live.js";
import { t } from "./dialogs.strings.js";
import { personAvatar, roomAvatar } from "./people.js";

/**
 * @param {import("../state/store.js").Store} store
 * @param {{actorId?: string, roomId?: string}} whose
 */
export function pictureField(store, whose) {
  const { actorId, roomId = "" } = whose;
  const resource = actorId ? path`/people/${actorId}/picture` : path`/rooms/${roomId}/picture`;
  const state = observable({ busy: false, problem: "" });

  /** @param {() => Promise<unknown>} work */
  async function change(work) {
    if (state.busy) return;
    Object.assign(state, { busy: true, problem: "" });
    await work().catch((error) => (state.problem = errorText(error)));
    await store.directory.reloadPictures();
    state.busy = false;
  }
  /** @param {File} file */
  async function put(file) {
    const job = { signal: new AbortController().signal, onBegun: async () => {}, onProgress() {} };
    const { ref } = await upload(file, job);
    await api.put(resource, { ref });
  }
  function onchange() {
    const file = input.files?.[0];
    input.value = "";
    if (file) void change(() => put(file));
  }
  /** @type {HTMLInputElement} */
  const input = h("input", { type: "file", accept: "image/*", hidden: true, onchange });
  const choose = button(t("choosePicture"), () => input.click(), "small");
  const remove = button(t("removePicture"), () => (choose.focus(), change(() => api.delete(resource))), "small");
  return h(
    "div",
    { class: "picture-field" },
    actorId ? personAvatar(store, actorId) : roomAvatar(store, roomId),
    h(
      "div",
      { class: "row" },
      live(h("span", { class: "mounted" }), () => [choose, store.pictureOf(whose) && remove]),
      input,
    ),
    live(h("p", { class: "hint", role: "status" }), () =>
      t(state.busy ? "savingPicture" : actorId ? "seenByAll" : "seenByMembers"),
    ),
    live(h("p", { class: "error", role: "alert" }), () => state.problem),
  );
}
