// An invitation's page: who invites to what, and making an account or joining with one.

import { isolate } from "../i18n/index.js";
import { ApiError, api, path } from "../net/http.js";
import { scope } from "../state/account.js";
import { button, field, form, h } from "../ui/dom.js";
import { newPasswordField, otherWay, passwordInput, showCard, showDeadEnd, usernameInput } from "./card.js";
import { enter, fetchWays, proceed, refusedFor } from "./enter.js";
import { providerButton, showSignIn } from "./index.js";
import { askOccupant } from "./occupant.js";
import { createPasskey, passkeysWork, usePasskey } from "./passkey.js";
import { t } from "./strings.js";

/** @typedef {{admin: boolean, newcomers: boolean, inviterName?: string, roomName?: string}} Invitation */

/** The invitation that was on this page while nobody was signed in. Whoever signs in there means to join. */
const JOINING = `${scope}:joining`;
/** Tells the app that the person has just arrived. */
const JOINED = `${scope}:joined`;

const TYPING_PAUSE = 250;

/**
 * @param {string} invitation
 * @param {import("../net/types.js").Me | null} me
 */
export async function showInvitation(invitation, me) {
  const join = async () => land((await api.post("/invitations/accept", { invitation })).roomId);
  /** @type {Invitation} */
  let about;
  try {
    about = await api.post("/invitations/check", { invitation });
  } catch (error) {
    if (!refusedFor(error, "invitation_spent")) throw error;
    const spent = () => showDeadEnd(() => [t("spent"), t("spentHint")]);
    // A link that is used up still leads a member to its room.
    return me ? join().catch(spent) : spent();
  }
  const title = () => titleOf(about);
  if (me && about.roomName && sessionStorage.getItem(JOINING) === invitation) {
    sessionStorage.removeItem(JOINING);
    return join();
  }
  if (me) return askOccupant(me, title, about.roomName ? (name) => form(t("joinAs", { name }), join) : undefined);
  sessionStorage.setItem(JOINING, invitation);
  if (!about.newcomers) return showSignIn(() => [title(), t("accountsOnly")]);
  showSignUp(invitation, about, await fetchWays());
}

/** @param {Invitation} about */
function titleOf({ admin, inviterName, roomName }) {
  if (!inviterName) return t("firstAdmin");
  const name = isolate(inviterName);
  if (roomName) return t("invitedToRoom", { name, room: isolate(roomName) });
  return t(admin ? "invitedAdmin" : "invited", { name });
}

/** @param {string} [roomId] */
function land(roomId) {
  sessionStorage.removeItem(JOINING);
  sessionStorage.setItem(JOINED, "yes");
  proceed(roomId && path`rooms/${roomId}`);
}

/**
 * @param {string} invitation
 * @param {Invitation} about
 * @param {import("./enter.js").Ways} ways
 */
function showSignUp(invitation, about, ways) {
  const name = h("input", { name: "name", autocomplete: "name", dir: "auto", maxlength: 100 });
  const username = usernameInput();
  const password = passwordInput("new-password");
  const stopSuggesting = suggestUsernames(invitation, name, username);
  const names = () => ({ invitation, username: username.value.trim(), displayName: name.value.trim() });
  let mayExist = false;

  /**
   * @param {() => Promise<object>} first the credential to make the account with
   * @param {() => Promise<object>} again the same one, to sign in with
   */
  async function create(first, again) {
    try {
      land((await enter("/accounts", { ...names(), ...(await first()) }))?.roomId);
    } catch (error) {
      if (error instanceof ApiError && error.retryable) {
        mayExist = true;
        stopSuggesting();
      }
      // After a lost answer, the account that is in the way may be this person's own.
      if (!mayExist || !refusedFor(error, "invitation_spent", "username_taken")) throw error;
      await enter("/sessions", { username: names().username, ...(await again()) }).catch((refusal) => {
        throw refusedFor(refusal, "wrong_credentials", "passkey_refused") ? error : refusal;
      });
      land(about.roomName && (await api.post("/invitations/accept", { invitation })).roomId);
    }
  }
  const typed = async () => ({ password: password.value });
  const made = async () => ({ passkey: await createPasskey("/invitations/passkey", names()) });
  const withPasskey = async () =>
    username.reportValidity() && create(made, async () => ({ passkey: await usePasskey() }));
  const signIn = () => showSignIn(() => [titleOf(about), t("thenJoin"), button(t("back"), show)]);

  const show = () =>
    showCard(
      () => [
        titleOf(about),
        form(
          t("create"),
          () => create(typed, typed),
          field(t("displayName"), name, t("displayNameHint")),
          field(t("username"), username, t("usernameHint")),
          newPasswordField(t("password"), password),
        ),
        passkeysWork(ways) && otherWay(t("passkeyInstead"), withPasskey),
        // An account from the provider could not take up a link that gives more than a room.
        Boolean(about.roomName && ways.providerSignUp) && providerButton(ways),
        Boolean(about.roomName) && button(t("haveAccount"), signIn),
      ],
      name,
    );
  show();
}

/**
 * Fills in a username for the name being typed, until the person types one.
 * @param {string} invitation
 * @param {HTMLInputElement} name
 * @param {HTMLInputElement} username
 */
function suggestUsernames(invitation, name, username) {
  let wanted = true;
  let timer = 0;
  async function suggest() {
    const displayName = name.value;
    if (!wanted || !displayName.trim()) return;
    const answer = await api.post("/invitations/username", { invitation, displayName }).catch(() => {});
    if (answer && wanted && displayName === name.value) username.value = answer.username;
  }
  name.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(suggest, TYPING_PAUSE);
  });
  username.addEventListener("input", () => (wanted = username.value === ""));
  return () => (wanted = false);
}
