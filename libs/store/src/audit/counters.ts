import { type AuditEntry, type AuditOwner, hasFailed } from "./entry.ts";
import { usageScopesOf } from "./usage-scopes.ts";

const HOUR_MS = 3_600_000;
/**
 * Tool calls are counted in buckets of these widths, finest first. `keepMs` caps the log's retention. There may be
 * thousands of tools, so usage is counted only by the day.
 */
export const BUCKETS = [
  { width: HOUR_MS / 24, keepMs: 25 * HOUR_MS, scopesOf: ownerScopesOf },
  { width: HOUR_MS, keepMs: Number.POSITIVE_INFINITY, scopesOf: ownerScopesOf },
  { width: 24 * HOUR_MS, keepMs: Number.POSITIVE_INFINITY, scopesOf: usageScopesOf },
] as const;
/** Each step of the latency histogram is 19% longer than the one before. */
const STEPS_PER_DOUBLING = 4;

/** A bin is twice its step in the latency histogram, plus one for calls that failed. */
export type BinCount = [bin: number, calls: number];

/** What some new entries add to one bucket of one scope. */
export type CounterUpdate = [width: number, start: number, scope: string, bins: BinCount[]];

/** The buckets that start at `from` or later, and before `to`. */
export interface BucketRange {
  scope: string;
  width: number;
  from: number;
  to: number;
}

/** The scopes of one bucket that begin with `prefix`, which is letters and an equals sign. */
export interface ScopeRange {
  prefix: string;
  width: number;
  start: number;
}

export type ScopeTotal = [scope: string, calls: number, errors: number];

interface AlikeCalls {
  call: AuditEntry;
  /** The number of calls in each bin. */
  counts: Map<number, number>;
}

export interface CallStats {
  calls: number;
  errors: number;
  p95Ms: number;
}

/** Calls are counted for everyone, for each account and for each credential. */
export function scopeOf(owner?: AuditOwner): string {
  return owner ? `${owner[0]}=${owner[1]}` : "";
}

function ownerScopesOf({ userId, credential }: AuditEntry): string[] {
  return [scopeOf(), scopeOf(["userId", userId]), scopeOf(["credential", credential])];
}

export function counterUpdatesOf(entries: AuditEntry[]): CounterUpdate[] {
  const groups = alikeCallsIn(entries);
  return BUCKETS.flatMap(({ width, keepMs, scopesOf }) => {
    const oldest = Date.now() - keepMs;
    const buckets = new Map<number, Map<string, Map<number, number>>>();
    for (const { call, counts } of groups) {
      if (call.time < oldest) continue;
      const scopes = innerMap(buckets, call.time - (call.time % width));
      for (const scope of scopesOf(call)) {
        const bins = innerMap(scopes, scope);
        for (const [bin, calls] of counts) bins.set(bin, (bins.get(bin) ?? 0) + calls);
      }
    }
    return [...buckets].flatMap(([start, scopes]) =>
      [...scopes].map(([scope, bins]): CounterUpdate => [width, start, scope, [...bins]]),
    );
  });
}

/** Gathers the calls that count in the same buckets and scopes, so that those are worked out once for each group. */
function alikeCallsIn(entries: AuditEntry[]): AlikeCalls[] {
  const groups: AlikeCalls[] = [];
  const lastOf = new Map<string, AlikeCalls>();
  for (const call of entries) {
    if (call.action !== "tools/call") continue;
    let group = lastOf.get(call.credential);
    if (!group || !isAlike(group.call, call)) {
      group = { call, counts: new Map() };
      groups.push(group);
      lastOf.set(call.credential, group);
    }
    const step = Math.ceil(Math.log2(Math.max(0, call.ms ?? 0) + 1) * STEPS_PER_DOUBLING);
    const bin = step * 2 + Number(hasFailed(call));
    group.counts.set(bin, (group.counts.get(bin) ?? 0) + 1);
  }
  return groups;
}

function isAlike(a: AuditEntry, b: AuditEntry): boolean {
  const [{ width }] = BUCKETS;
  return (
    Math.floor(a.time / width) === Math.floor(b.time / width) &&
    a.userId === b.userId &&
    a.user === b.user &&
    a.server === b.server &&
    a.subject === b.subject &&
    a.asked === b.asked &&
    a.outcome === b.outcome
  );
}

/** A bin may be given more than once. The percentile is the upper end of its step. */
export function callStatsOf(bins: BinCount[]): CallStats {
  const sum = (counts: BinCount[]): number => counts.reduce((total, [, calls]) => total + calls, 0);
  const calls = sum(bins);
  let seen = 0;
  const [bin = 0] =
    bins
      .toSorted(([a], [b]) => a - b)
      .find(([, count]) => {
        seen += count;
        return seen >= calls * 0.95;
      }) ?? [];
  const p95Ms = Math.floor(2 ** (Math.floor(bin / 2) / STEPS_PER_DOUBLING) - 1);
  return { calls, errors: sum(bins.filter(([each]) => each % 2 === 1)), p95Ms };
}

function innerMap<Key, InnerKey, Value>(
  outer: Map<Key, Map<InnerKey, Value>>,
  key: Key,
): Map<InnerKey, Value> {
  const inner = outer.get(key) ?? new Map<InnerKey, Value>();
  outer.set(key, inner);
  return inner;
}
