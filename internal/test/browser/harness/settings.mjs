// Moving about in Settings.

import { button } from "./app.mjs";

export const tab = (page, name) => page.getByRole("tab", { name, exact: true }).click();

export const line = (within, text) => within.locator("dialog .listing").filter({ hasText: text });

export async function openSettings(page, name) {
  await button(page, "Settings").click();
  await tab(page, name);
}

/** Presses a button that asks first, and agrees. */
export async function confirm(page, within, label) {
  await button(within, label).click();
  await button(page.getByRole("dialog", { name: label }), label).click();
}

/** Reads a link or a token that is shown once, and closes its dialog. */
export async function revealed(page, label) {
  const input = page.getByLabel(label, { exact: true });
  const value = await input.inputValue();
  await page.keyboard.press("Escape");
  await input.waitFor({ state: "detached" });
  return value;
}

/** Answers "Confirm that it is you". */
export async function prove(page, password) {
  await page.getByRole("dialog", { name: "Confirm that it is you" }).getByLabel("Password").fill(password);
  await page.keyboard.press("Enter");
}
