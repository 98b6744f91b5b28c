// Takes files into a draft, however they came, and names each one that it leaves out.
// It belongs to no view, so leaving the room loses nothing.

import { errorText } from "../i18n/common.js";
import { isolate, locale } from "../i18n/index.js";
import { checkLimits } from "../net/upload.js";
import { newFileId } from "../state/files.js";
import { ObservableMap } from "../state/observe.js";
import { identify, measure } from "./inspect.js";
import { t } from "./strings.js";

/** @typedef {import("../state/session.js").Session} Session */
/** @typedef {import("../state/drafts.js").Place} Place */

export const MOST_ATTACHMENTS = 20;
const LIMITS_PATIENCE = 3000;

/** @type {ObservableMap<string, Promise<void>>} by room, while files are being added */
export const adding = new ObservableMap();

/** @type {ObservableMap<string, string>} by room: what the composer has to say */
export const problems = new ObservableMap();

/** @param {{name: string}[]} files */
export const namesOf = (files) => new Intl.ListFormat(locale).format(files.map(({ name }) => isolate(name)));

/**
 * @param {Session} session
 * @param {Place} place
 * @param {Iterable<File>} given
 * @param {{durationMs?: number}} [known] what the files themselves may not say
 */
export function addFiles(session, place, given, known) {
  const { roomId } = place;
  const files = [...given];
  const earlier = adding.get(roomId);
  if (!earlier) problems.delete(roomId);
  /** @type {Promise<void>} */
  const done = Promise.resolve(earlier).then(async () => {
    const leftOut = await addEach(session, place, files, known);
    const sentences = [...leftOut].map(([why, some]) => `${t("leftOut", { names: namesOf(some) })} ${why}`);
    if (sentences.length > 0) problems.set(roomId, [problems.get(roomId), ...sentences].filter(Boolean).join("\n"));
    if (adding.get(roomId) === done) adding.delete(roomId);
  });
  adding.set(roomId, done);
  return done;
}

/**
 * @param {Session} session
 * @param {Place} place
 * @param {File[]} files
 * @param {{durationMs?: number}} [known]
 * @returns {Promise<Map<string, File[]>>} those left out, by the reason
 */
async function addEach(session, { roomId, slot }, files, known) {
  const { drafts } = session;
  const refusal = await presentLimits(session);

  /** @param {File} file */
  async function add(file) {
    const { name, type, size } = file;
    const identity = await identify(file);
    const tooLarge = refusal?.({ kind: identity.kind, size });
    if (tooLarge) return errorText(tooLarge);
    if (drafts.get(roomId, slot).files.length >= MOST_ATTACHMENTS) return t("tooMany", { most: MOST_ATTACHMENTS });
    const id = newFileId();
    const { still, ...measures } = await measure(file, identity.kind);
    const tabOnly = !(await session.files.keep(id, file, still));
    const picked = { id, name, type, size, ...identity, ...measures, ...known, hasStill: Boolean(still), tabOnly };
    // A correction may have been cancelled meanwhile.
    const draft = drafts.get(roomId, drafts.get(roomId, slot).opened ? slot : "");
    await drafts.change(draft, { files: [...draft.files, picked] });
  }

  const leftOut = new Map();
  for (const file of files) {
    const why = await add(file).catch(() => t("unreadable"));
    if (why) leftOut.set(why, [...(leftOut.get(why) ?? []), file]);
  }
  return leftOut;
}

/**
 * If the server does not say in time, the outbox asks it again before sending.
 * @param {Session} session
 */
async function presentLimits({ connection }) {
  if (connection.state !== "online") return undefined;
  /** @type {Promise<undefined>} */
  const late = new Promise((resolve) => setTimeout(resolve, LIMITS_PATIENCE));
  return Promise.race([checkLimits().catch(() => undefined), late]);
}
