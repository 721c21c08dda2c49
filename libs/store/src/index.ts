export type { ExportedEntry } from "./contents.ts";
export { checkKey, keyCheckOf, proveKey, requireSameKey } from "./key-check.ts";
export { openLocalStore, sealerOf } from "./local.ts";
export { withLock } from "./lock.ts";
export { createMessageBus, type MessageBus } from "./messaging/message-bus.ts";
export {
  EndpointGone,
  RequestDeclined,
  RpcBus,
  type RpcContext,
  type RpcEndpoint,
} from "./messaging/rpc-bus.ts";
export { openProbe } from "./probe.ts";
export { askRedis, connectRedis, type RedisAddress } from "./redis/connect.ts";
export { importIntoRedis } from "./redis/import.ts";
export { openRedisStore } from "./redis/redis-store.ts";
export { rotateKey } from "./rotation.ts";
export { createSealer, deriveKey, isSealed, type Sealer } from "./sealer.ts";
export { loadSecretKey } from "./secret-key.ts";
export { SqliteExport } from "./sqlite/export.ts";
export { openSqliteStore } from "./sqlite/sqlite-store.ts";
export type { Store } from "./store.ts";
export { reportTo, StoreError, withStoreFailure } from "./store-error.ts";
export { update } from "./update.ts";
export { UNCHANGED, Vault, WrongKey } from "./vault.ts";
