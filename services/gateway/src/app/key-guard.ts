import { deferred } from "@toolyard/base";
import { ConfigError } from "@toolyard/config";
import { findProof, KEY_CHECK, keyCheckOf, type Sealer, type Store } from "@toolyard/store";

/** This entry says when gateways first bound the store to their key, and has a proof of that key. */
const CLAIM = "key-claim";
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
 * If one has done so already, the earlier claim wins, and the other gateway's `wrongKey` rejects.
 */
export async function guardKey(
  options: KeyGuardOptions,
): Promise<{ wrongKey: Promise<never>; stop(): void }> {
  const { store, current, accepted, recordKeys } = options;
  const wrongKey = deferred<never>();
  async function readClaim(): Promise<{ since: number; isOurs: boolean } | undefined> {
    const [since, proof] = (await store.get(CLAIM))?.split(" ") ?? [];
    return proof === undefined
      ? undefined
      : { since: Number(since), isOurs: accepted.open(proof, CLAIM) !== undefined };
  }
  const writeClaim = (): Promise<void> => store.set(CLAIM, `${since} ${current.seal("", CLAIM)}`);
  const found = await readClaim();
  let since = found?.isOurs ? found.since : Date.now();
  // The claim is written again, so that it follows a rotation of the key.
  await writeClaim();
  let isRecorded = true;

  async function check(): Promise<void> {
    const claim = await readClaim();
    if (claim && !claim.isOurs && claim.since <= since) return wrongKey.reject(new ConfigError(WRONG_KEY));
    since = Math.min(since, claim?.since ?? since);
    if (!(await findProof(store, current))) {
      isRecorded = false;
      if (!(await findProof(store, accepted))) await store.set(KEY_CHECK, keyCheckOf(current).value);
    }
    if (!claim?.isOurs || claim.since !== since) await writeClaim();
    // This fails for as long as the other gateway runs.
    if (!isRecorded) await recordKeys();
    isRecorded = true;
  }

  // The store reports its own outages, and the next check tries again.
  const timer = setInterval(() => check().catch(() => {}), CHECK_MS).unref();
  return { wrongKey: wrongKey.promise, stop: () => clearInterval(timer) };
}

const WRONG_KEY =
  "TOOLYARD_SECRET_KEY is not the key of the gateways that were using this Redis before it lost its data. Give every gateway the same key.";
