import { requireRedis } from "../support/set-up.mjs";

/** The last step of Getting started needs one. */
export function setup(): void {
  requireRedis();
}
