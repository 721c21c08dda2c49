import { ConfigError } from "@toolyard/config";
import {
  createLocalDispatcher,
  type Dispatcher,
  type DispatcherOptions,
  openQueueDispatcher,
  type RemoteSessionsOptions,
  workerKeyOf,
} from "@toolyard/dispatch";
import {
  openLocalStore,
  openRedisStore,
  type RedisAddress,
  requireSameKey,
  rotateKey,
  type Sealer,
  type Store,
  sealerOf,
} from "@toolyard/store";

export interface BackendOptions {
  dataDir: string;
  /** Without this, the gateway runs in embedded mode. */
  redis?: RedisAddress;
  /** Embedded mode falls back to the key in the data directory. Redis mode needs this one. */
  secretKey?: string;
  /** The old key, while the key is being rotated. */
  previousSecretKey?: string;
}

/** The store and the dispatcher are all that differs between embedded mode and Redis mode. */
interface Backend {
  store: Store;
  sealer: Sealer;
  openDispatcher(options: DispatcherOptions & RemoteSessionsOptions): Promise<Dispatcher>;
}

export async function openBackend(
  { dataDir, redis, secretKey, previousSecretKey }: BackendOptions,
  onError: (error: unknown) => void,
  cleanup: AsyncDisposableStack,
): Promise<Backend> {
  const rotated = async (store: Store, sealer: Sealer): Promise<Sealer> =>
    previousSecretKey === undefined ? sealer : rotateKey(store, sealerOf(previousSecretKey), sealer);

  if (!redis) {
    const { store, sealer } = openLocalStore(dataDir, secretKey, onError);
    cleanup.defer(() => store.close());
    return {
      store,
      sealer: await rotated(store, sealer),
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
  const sealer = await rotated(store, sealerOf(secretKey));
  await requireSameKey(store, sealer);
  const workerKey = workerKeyOf(secretKey);
  return {
    store,
    sealer,
    openDispatcher: (options) => openQueueDispatcher({ ...options, redis, workerKey, onError }),
  };
}
