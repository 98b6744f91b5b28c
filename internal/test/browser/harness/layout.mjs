// Where things are on the screen.

import assert from "node:assert/strict";
import { eventually } from "./index.mjs";

/** Waits until an element starts between the room's heading and its composer. */
export const onScreen = (locator) =>
  eventually(async () => {
    const { y } = await locator.boundingBox();
    assert.ok(y > 50 && y < 680, `it is at ${y}`);
  });
