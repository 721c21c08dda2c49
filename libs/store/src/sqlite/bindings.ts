import { lifetimeOf } from "../lifetime.ts";

/** The condition that a row has not expired. */
export const LIVE = "(expires_at IS NULL OR expires_at > :now)";

export function expiryAfter(ttlMs: number | undefined): number | null {
  return ttlMs === undefined ? null : Date.now() + lifetimeOf(ttlMs);
}

/** A key that sorts after every key with the prefix, since no UTF-8 text contains its last byte. */
export function endOf(prefix: string): Buffer {
  return Buffer.concat([Buffer.from(prefix), Buffer.of(0xff)]);
}
