import type { Redis } from "ioredis";
import type { StoreSpace } from "../store.ts";

/** The fields of Redis's INFO. Hosted services allow that command, while most of them disable CONFIG. */
export type RedisInfo = Record<string, string | undefined>;

export async function readInfo(client: Redis, ...sections: string[]): Promise<RedisInfo> {
  const fields = (await client.info(...sections)).matchAll(/^(\w+):(.*)$/gm);
  return Object.fromEntries([...fields].map(([, name, value]) => [name, value]));
}

export function isReplica({ role }: RedisInfo): boolean {
  return role === "slave";
}

/** Says why Toolyard cannot keep its state in this Redis, if it cannot. */
export function whyUnusable(info: RedisInfo): string | undefined {
  const { cluster_enabled, maxmemory, maxmemory_policy: policy = "noeviction" } = info;
  // Valkey has renamed this field.
  const mode = info.redis_mode ?? info.server_mode;
  if (mode === "cluster" || cluster_enabled === "1")
    return "It is a Redis Cluster, which Toolyard does not support. Use one primary, with replicas and Sentinel for failover.";
  if (mode === "sentinel") return "It is a sentinel. Name it in a redis+sentinel:// URL.";
  if (isReplica(info))
    return "It is a replica. Name the primary, or its sentinels in a redis+sentinel:// URL.";
  // The volatile policies are no safer, since locks, sessions and jobs' outcomes all have an expiry.
  // A hosted service that leaves out `maxmemory` still has a limit.
  if (policy !== "noeviction" && maxmemory !== "0")
    return `Its maxmemory-policy is ${policy}, which drops Toolyard's keys when memory is full. Set maxmemory-policy to noeviction.`;
  return undefined;
}

export function spaceIn(info: RedisInfo): StoreSpace {
  // Redis leaves its buffers for replicas and for the append-only file out of the limit.
  const usedBytes = Number(info.used_memory ?? 0) - Number(info.mem_not_counted_for_evict ?? 0);
  const limitBytes = Number(info.maxmemory) || Number(info.total_system_memory) || Number.POSITIVE_INFINITY;
  return { usedBytes, limitBytes };
}
