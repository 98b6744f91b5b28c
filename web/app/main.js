// Chooses the first screen: an invitation, the app, or sign-in.

import { showInvitation, showSignIn, showTrouble } from "./entry/index.js";
import { locale } from "./i18n/index.js";
import { App } from "./shell/app.js";
import { followOtherTabs, rememberedAccount } from "./state/account.js";
import { Session, findSession } from "./state/session.js";

const invitation = () => new URLSearchParams(location.hash.slice(1)).get("invite");

async function start() {
  document.documentElement.lang = locale;
  addEventListener("hashchange", () => invitation() && location.reload());
  const token = invitation();
  if (token) return showInvitation(token);
  const me = rememberedAccount() ?? (await findSession());
  followOtherTabs(me?.actorId);
  if (me) new App(await Session.open(me)).start();
  else showSignIn();
}

start().catch(showTrouble);
