// In Room details: the programs that post into a room, and the bots that pass its messages on.

import { isolate } from "../i18n/index.js";
import { api, path } from "../net/http.js";
import { confirmed, copyable, entry, fetched, hint, when } from "../settings/controls.js";
import { observable, pick } from "../state/observe.js";
import { button, field, form, h, icon, openDialog } from "../ui/dom.js";
import "./reasons.js";
import { t } from "./strings.js";

export { styles } from "../settings/styles.js";

/** @typedef {import("../state/store.js").Store} Store */
/** @typedef {{hookId: string, name: string, createdBy: string, createdAt: string}} Hook */

/**
 * @param {import("../state/session.js").Session} session
 * @param {string} roomId
 */
export function roomHooks({ store, connection }, roomId) {
  const hints = observable({ heard: 0 });
  const stop = connection.frames.on(async (frame) => {
    if (!view.isConnected) return stop();
    const ofRoom = frame.type === "rooms" && (frame.roomIds?.includes(roomId) ?? true);
    const about = frame.type === "person" ? frame.actorId : frame.subject;
    const ofBot = about && store.person(about)?.bot;
    if (!ofRoom && !ofBot) return;
    // The change may be that this person has left the room.
    await store.refresh(roomId);
    hints.heard++;
  });
  const view = fetched(async (redraw) => {
    // Each of these can change the answer, and reading them has it fetched again.
    void [hints.heard, connection.state];
    if (!pick(() => Boolean(store.room(roomId)))) return null;
    const owner = owns(store, roomId);
    /** @type {{hooks: Hook[], webhooks: string[]}} */
    const { hooks, webhooks } = await api.get(path`/rooms/${roomId}/hooks`);
    const warnings = webhooks.map((bot) =>
      h("p", { class: "warning" }, icon("onward"), t("passesOn", { name: isolate(store.nameOf(bot)) })),
    );
    if (!owner && hooks.length === 0) return warnings;
    const lines = hooks.map(({ hookId, name, createdBy, createdAt }) => {
      const revoke = () => api.delete(path`/rooms/${roomId}/hooks/${hookId}`).then(redraw);
      return entry(
        { title: name, detail: hint(t("madeBy", { name: isolate(store.nameOf(createdBy)), time: when(createdAt) })) },
        owner && confirmed(t("revoke"), t("revokeQuestion", { name: isolate(name) }), revoke),
      );
    });
    return [
      ...warnings,
      h(
        "div",
        { class: "row spread" },
        h("h3", { class: "subheading" }, t("hooks")),
        owner && button(t("add"), () => openAdding(store, roomId), "small"),
      ),
      lines.length > 0 ? h("ul", null, lines) : hint(t("about")),
    ];
  });
  return view;
}

/** @type {(store: Store, roomId: string) => boolean} */
const owns = (store, roomId) => pick(() => store.room(roomId)?.role === "owner");

/**
 * @param {Store} store
 * @param {string} roomId
 */
function openAdding(store, roomId) {
  const name = h("input", { required: true, dir: "auto", autocomplete: "off" });
  async function submit() {
    const { url } = await api.post(path`/rooms/${roomId}/hooks`, { name: name.value });
    dialog.close();
    const line = `curl -d 'Hello' '${url.replaceAll("'", "%27")}'`;
    const fields = [...copyable(t("url"), url, t("urlHint")), ...copyable(t("curl"), line, t("curlHint"))];
    const title = t("made", { name: isolate(name.value.trim()) });
    openDialog({ title, sticky: true, while: () => store.room(roomId) }, h("div", { class: "stack" }, fields));
  }
  const content = form(t("create"), submit, hint(t("about")), field(t("name"), name, t("nameHint")));
  const dialog = openDialog({ title: t("add"), while: () => owns(store, roomId) }, content);
  name.focus();
}
