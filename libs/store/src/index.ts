export { type BinCount, BUCKETS, callStatsOf, scopeOf } from "./audit/counters.ts";
export { type AuditEntry, type AuditOwner, type AuditQuery, auditId, newAuditWriter } from "./audit/entry.ts";
export type { AuditBatch, AuditJournal, AuditStorage, StoreAudit } from "./audit/ports.ts";
export { namesInUsageScope, USAGE_GROUPS, type UsageGroup, usageScopeOf } from "./audit/usage-scopes.ts";
export { Collection, type Page, type PageOptions } from "./collections/collection.ts";
export { BlobVault, storedSizeOf } from "./encryption/blob-vault.ts";
export {
  checkKey,
  findProof,
  forgetKey,
  KEY_CHECK,
  keyCheckOf,
  proveKey,
  recordKey,
  requireStoredKeys,
} from "./encryption/key-check.ts";
export { rotateKey } from "./encryption/rotation.ts";
export {
  createSealer,
  deriveKey,
  isSealed,
  type Sealer,
  sealerOf,
  sealingContextOf,
  withFallbacks,
} from "./encryption/sealer.ts";
export { loadSecretKey } from "./encryption/secret-key.ts";
export { openOrThrow, UNCHANGED, Vault, WrongKey } from "./encryption/vault.ts";
export { moveFormat1 } from "./format.ts";
export { withLock } from "./lock.ts";
export { ChangeFeed } from "./messaging/change-feed.ts";
export { createMessageBus, type MessageBus } from "./messaging/message-bus.ts";
export {
  EndpointGone,
  RequestDeclined,
  RpcBus,
  type RpcContext,
  type RpcEndpoint,
} from "./messaging/rpc-bus.ts";
export { openPostgresAudit } from "./postgres/audit-storage.ts";
export { openProbe } from "./probe.ts";
export { asDroppedResult, MAX_FULLNESS, requireRoom } from "./quota/room.ts";
export { type Charge, StorageQuota } from "./quota/storage-quota.ts";
export { askRedis, connectRedis, isDemotion, type RedisAddress } from "./redis/connect.ts";
export { importIntoRedis } from "./redis/import.ts";
export { openRedisStore } from "./redis/redis-store.ts";
export { SqliteExport } from "./sqlite/export.ts";
export { openLocalStore } from "./sqlite/local-store.ts";
export { openSqliteStore } from "./sqlite/sqlite-store.ts";
export type { ExpiringEntry, Store } from "./store.ts";
export { reportTo, StoreError, withStoreFailure } from "./store-error.ts";
export type { ExportedRecord } from "./transfer/contents.ts";
export { update } from "./update.ts";
