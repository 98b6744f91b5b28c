// Chooses the first screen: that of a link, the app, or sign-in.

import { isArrival } from "./entry/arrival.js";
import { locale } from "./i18n/index.js";
import { App } from "./shell/app.js";
import { followOtherTabs, rememberedAccount } from "./state/account.js";
import { Session, findSession } from "./state/session.js";

const entry = () => import("./entry/index.js");

async function start() {
  document.documentElement.lang = locale;
  addEventListener("hashchange", () => isArrival() && location.reload());
  if (isArrival()) return (await import("./entry/arrive.js")).arrive();
  const me = rememberedAccount() ?? (await findSession());
  followOtherTabs(me?.actorId);
  if (me) new App(await Session.open(me)).start();
  else (await entry()).showSignIn();
}

start().catch(async (error) => (await entry()).showTrouble(error));
