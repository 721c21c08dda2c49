import { requireRedis } from "../support/set-up.mjs";

/** The last step of Getting started needs a Redis. */
export function setup(): void {
  requireRedis();
}
