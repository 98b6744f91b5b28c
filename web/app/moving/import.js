// Importing a chat: choose the export, answer what it leaves open, see what it holds, and import it.

import { errorText, t as common } from "../i18n/common.js";
import { locale } from "../i18n/index.js";
import { api } from "../net/http.js";
import { button, field, fill, form, h, loadStyles, openDialog, report, toast } from "../ui/dom.js";
import { findings, outcome } from "./findings.js";
import { t } from "./strings.js";
import { transfer } from "./transfer.js";

/** @typedef {import("../shell/app.js").App} App */
/** @typedef {import("./transfer.js").Request} Request */
/** @typedef {import("./transfer.js").Summary} Summary */

export const styles = loadStyles(new URL("import.css", import.meta.url));

/** @param {App} app */
export function openImport(app) {
  new ImportDialog(app).choose();
}

/** @param {BeforeUnloadEvent} event */
const askFirst = (event) => event.preventDefault();

class ImportDialog {
  #app;
  #dialog;
  #body = h("div", { class: "stack import", tabindex: -1 });
  #closed = new AbortController();
  /** @type {string | undefined} what the person typed, which outlasts another look at the export */
  #name;

  /** @param {App} app */
  constructor(app) {
    this.#app = app;
    this.#dialog = openDialog({ title: t("title"), sticky: true }, this.#body);
    this.#dialog.addEventListener("close", () => this.#closed.abort());
  }

  /**
   * Each step takes the focus, so that a screen reader starts at its top.
   * @param {...import("../ui/dom.js").Children} children
   */
  #show(...children) {
    fill(this.#body, ...children);
    this.#body.focus();
  }

  /** @param {unknown} [failure] */
  choose(failure) {
    /** @type {(label: string, props: Record<string, unknown>, kind?: string) => HTMLElement[]} */
    const chooser = (label, props, kind) => {
      const onchange = () => {
        const files = [...(input.files ?? [])];
        this.#name = undefined;
        if (files.length) this.#look({ files, timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone });
      };
      const input = h("input", { type: "file", hidden: true, onchange, ...props });
      return [input, button(label, () => input.click(), kind)];
    };
    const steps = /** @type {const} */ (["whatsapp", "telegram", "hagaki"]).map((source) => h("li", null, t(source)));
    this.#show(
      failure !== undefined && h("p", { class: "error", role: "alert" }, errorText(failure)),
      h("p", null, t("intro")),
      h("ul", { class: "import-steps hint" }, steps),
      chooser(t("chooseFile"), {}, "primary"),
      chooser(t("chooseFolder"), { webkitdirectory: true }),
    );
  }

  /** @param {Request} request */
  async #look(request) {
    this.#show(h("p", { role: "status" }, t("reading")), h("progress", { "aria-label": t("reading") }));
    try {
      const { summary, question } = await transfer(request, this.#closed.signal);
      if (question) this.#ask(request, question);
      if (summary) this.#preview(request, summary, (await api.get("/media/limits")).room);
    } catch (error) {
      this.choose(error);
    }
  }

  /**
   * @param {Request} request
   * @param {import("./transfer.js").Question} question
   */
  #ask(request, { chats = [], date = "", readings = {} }) {
    /** @type {(answer: Partial<Request>, label: string, note?: string) => HTMLElement} */
    const choice = (answer, label, note) => {
      const onclick = () => this.#look({ ...request, ...answer });
      const words = [h("bdi", { class: "grow" }, label), note && h("span", { class: "hint" }, note)];
      return h("button", { type: "button", class: "button import-choice", onclick }, words);
    };
    const day = new Intl.DateTimeFormat(locale, { dateStyle: "long", timeZone: "UTC" });
    this.#show(
      h("p", null, chats.length ? t("whichChat") : t("whichDate", { date })),
      chats.map(({ id, name, messages }) => choice({ chat: id }, name || id, messages?.toLocaleString(locale))),
      Object.entries(readings).map(([dateOrder, time]) => choice({ dateOrder }, day.format(new Date(time)))),
    );
  }

  /**
   * @param {Request} request
   * @param {Summary} summary
   * @param {number} room
   */
  #preview(request, summary, room) {
    const oninput = () => (this.#name = name.value);
    const value = this.#name ?? summary.name;
    const name = h("input", { required: true, dir: "auto", autocomplete: "off", value, oninput });
    const zones = [...new Set([request.timeZone, "UTC", ...Intl.supportedValuesOf("timeZone")])].sort();
    const options = zones.map((one) => h("option", { selected: one === request.timeZone }, one));
    const zone = h("select", null, options);
    const start = () =>
      this.#run({ ...request, timeZone: zone.value, room: name.value.trim() || summary.name }, summary);
    this.#show(
      findings(summary, request.timeZone, room),
      form(
        t("import"),
        start,
        field(t("roomName"), name, t("roomHint")),
        summary.zoneless && field(t("zone"), zone, t("zoneHint")),
      ),
    );
  }

  /**
   * @param {Request} request
   * @param {Summary} summary
   */
  async #run(request, summary) {
    const total = summary.messages;
    const bar = h("progress", { max: total, "aria-label": t("importing") });
    const count = h("p", { class: "hint" }, t("progress", { done: 0, total }));
    const stop = button(t("stop"), () => this.#dialog.close());
    this.#show(h("p", { role: "status" }, t("importing")), bar, count, stop);
    addEventListener("beforeunload", askFirst);
    // A phone that locks its screen suspends the page.
    const awake = navigator.wakeLock?.request("screen").catch(() => undefined);
    try {
      const answer = await transfer(request, this.#closed.signal, (done) => {
        bar.value = done;
        count.textContent = t("progress", { done, total });
      });
      if (answer.report) this.#finish(answer.report, request.timeZone);
    } catch (error) {
      if (this.#closed.signal.aborted) return toast(t("stopped"));
      this.#show(
        h("p", { class: "error", role: "alert" }, errorText(error)),
        h("p", { class: "hint" }, t("stopped")),
        button(common("retry"), () => this.#run(request, summary), "primary"),
        button(t("back"), () => this.#look({ ...request, room: undefined })),
      );
    } finally {
      removeEventListener("beforeunload", askFirst);
      (await awake)?.release();
    }
  }

  /**
   * @param {import("./transfer.js").Report} done
   * @param {string} timeZone
   */
  #finish(done, timeZone) {
    const open = async () => {
      await this.#app.store.refresh(done.roomId);
      this.#app.open(done.roomId);
      this.#dialog.close();
    };
    this.#show(
      outcome(done, timeZone),
      button(t("openRoom"), () => open().catch(report), "primary"),
    );
  }
}
