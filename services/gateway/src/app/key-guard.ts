import { deferred } from "@toolyard/base";
import { ConfigError } from "@toolyard/config";
import { findProof, KEY_CHECK, type Sealer, type Store } from "@toolyard/store";

/** When gateways first bound this store to their key. Of two sets of gateways with different keys, the earlier wins. */
const BOUND_AT = "key-check-since";
const CHECK_MS = 500;

interface KeyGuardOptions {
  store: Store;
  /** The sealer with this gateway's main key, and the one that opens all that it accepts. */
  current: Sealer;
  accepted: Sealer;
  /** Records this gateway's keys in the store, as at its start. */
  recordKeys(): Promise<void>;
}

/**
 * Records the keys again if Redis has lost them, so that a gateway with another key cannot take the store.
 * If one has done so already, its record is replaced, and its own `wrongKey` rejects.
 */
export async function guardKey(
  options: KeyGuardOptions,
): Promise<{ wrongKey: Promise<never>; stop(): void }> {
  const { store, current, accepted, recordKeys } = options;
  const wrongKey = deferred<never>();
  await store.compareAndSet(BOUND_AT, undefined, String(Date.now()));
  let boundAt = Number((await store.get(BOUND_AT)) ?? Date.now());

  async function check(): Promise<void> {
    const stored = Number((await store.get(BOUND_AT)) ?? Number.POSITIVE_INFINITY);
    if (stored === boundAt && (await findProof(store, current))) return;
    const proofs = await store.get(KEY_CHECK);
    if (proofs !== undefined && !(await findProof(store, accepted))) {
      if (stored < boundAt) return wrongKey.reject(new ConfigError(WRONG_KEY));
      await store.compareAndSet(KEY_CHECK, proofs, undefined);
    }
    boundAt = Math.min(boundAt, stored);
    await recordKeys();
    await store.set(BOUND_AT, String(boundAt));
  }

  // The store reports its own outages, and the next check tries again.
  const timer = setInterval(() => check().catch(() => {}), CHECK_MS).unref();
  return { wrongKey: wrongKey.promise, stop: () => clearInterval(timer) };
}

const WRONG_KEY =
  "TOOLYARD_SECRET_KEY is not the key of the gateways that were using this Redis before it lost its data. Give every gateway the same key.";
