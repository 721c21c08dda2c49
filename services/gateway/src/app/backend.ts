import { ConfigError } from "@toolyard/config";
import {
  createLocalDispatcher,
  type Dispatcher,
  type DispatcherOptions,
  joinKeyRoster,
  openQueueDispatcher,
  type RemoteSessionsOptions,
  WORKER_KEY_CHECK,
  type WorkerKeys,
  workerKeyOf,
  workerSealerOf,
} from "@toolyard/dispatch";
import {
  openLocalStore,
  openRedisStore,
  proveKey,
  type RedisAddress,
  recordKey,
  requireStoredKeys,
  type Sealer,
  type Store,
  type StoreAudit,
  sealerOf,
  withFallbacks,
} from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import { guardKey } from "./key-guard.ts";
import { startKeyRotation } from "./key-rotation.ts";

export interface BackendOptions {
  dataDir: string;
  /** Without this, the gateway runs in embedded mode. */
  redis?: RedisAddress;
  /** Embedded mode falls back to the key in the data directory. Redis mode needs this one. */
  secretKey?: string;
  /** The new key of a rotation, while it is accepted but nothing is sealed with it yet. */
  nextSecretKey?: string;
  /** The old key, while the key is being rotated. */
  previousSecretKey?: string;
}

/** The store and the dispatcher are all that differs between embedded mode and Redis mode. */
interface Backend {
  store: Store & { audit: StoreAudit };
  sealer: Sealer;
  /** Rejects if the store turns out to belong to gateways with another key. */
  wrongKey?: Promise<never>;
  openDispatcher(options: DispatcherOptions & RemoteSessionsOptions): Promise<Dispatcher>;
}

export async function openBackend(
  { dataDir, redis, secretKey, nextSecretKey, previousSecretKey, log }: BackendOptions & { log: Logger },
  onError: (error: unknown) => void,
  cleanup: AsyncDisposableStack,
): Promise<Backend> {
  const otherKeys = [nextSecretKey ?? [], previousSecretKey ?? []].flat();
  const accepting = (current: Sealer): Sealer => withFallbacks(current, otherKeys.map(sealerOf));
  async function rotate(store: Store, current: Sealer, workerKey?: string): Promise<void> {
    if (previousSecretKey === undefined || previousSecretKey === secretKey) return;
    const workerKeys = workerKey
      ? { previous: workerKeyOf(previousSecretKey), current: workerKey }
      : undefined;
    cleanup.defer(
      await startKeyRotation({ store, previous: sealerOf(previousSecretKey), current, workerKeys, log }),
    );
  }

  if (!redis) {
    const { store, sealer } = openLocalStore(dataDir, secretKey, onError);
    cleanup.defer(() => store.close());
    await rotate(store, sealer);
    return {
      store,
      sealer: accepting(sealer),
      openDispatcher: async (options) => createLocalDispatcher(options),
    };
  }
  if (secretKey === undefined) {
    throw new ConfigError(
      'With Redis, every gateway needs the same TOOLYARD_SECRET_KEY. Make one with "openssl rand -hex 32", and keep it with your backups. To bring an embedded gateway\'s people, tokens and sign-ins along, run "toolyard migrate" before the first start.',
    );
  }
  const store = await openRedisStore(redis, onError);
  cleanup.defer(() => store.close());
  const current = sealerOf(secretKey);
  const sealer = accepting(current);
  const workerKeys: WorkerKeys = [workerKeyOf(secretKey), ...otherKeys.map(workerKeyOf)];
  // The key is recorded last, so that a gateway which is refused does not make the others need its key.
  await requireStoredKeys(store, sealer);
  async function recordKeys(): Promise<void> {
    await joinKeyRoster(store, "gateway", workerKeys);
    await recordKey(store, current, sealer);
    await proveKey(store, workerSealerOf(workerKeys[0]), WORKER_KEY_CHECK);
  }
  await recordKeys();
  const { wrongKey, stop } = await guardKey({ store, current, accepted: sealer, recordKeys });
  cleanup.defer(stop);
  await rotate(store, current, workerKeys[0]);
  return {
    store,
    sealer,
    wrongKey,
    openDispatcher: (options) => openQueueDispatcher({ ...options, redis, workerKeys, onError }),
  };
}
