import { randomInt } from "node:crypto";

const [TIME_LENGTH, WRITER_LENGTH, NUMBER_LENGTH] = [9, 5, 4];
export const ID_LENGTH = TIME_LENGTH + WRITER_LENGTH + NUMBER_LENGTH;
/** This sorts after every id. */
const AFTER_ALL_IDS = "~";

export const AUDIT_FILTERS = ["user", "server", "subject", "action", "outcome"] as const;

export interface AuditEntry {
  /** Ids are unique, and sort in the order of `time`. */
  id: string;
  time: number;
  user: string;
  userId: string;
  credential: string;
  tokenLabel?: string;
  /** The name that the client gave itself. */
  client?: string;
  address?: string;
  action: string;
  requestId?: string;
  traceId?: string;
  server?: string;
  /** A tool's or prompt's name on its server, a URI, or the name of what an admin changed. */
  subject?: string;
  /** The name in a call that was refused before it was resolved. The caller sees this instead of `server` and `subject`. */
  asked?: string;
  outcome: string;
  /** Why it failed. It never holds a result. */
  reason?: string;
  ms?: number;
  arguments?: string;
  details?: Record<string, unknown>;
}

/** An account, or one of its credentials. */
export type AuditOwner = [field: "userId" | "credential", value: string];

/** A field must have the value that is given for it, or one of the values. */
export interface AuditQuery extends Partial<Record<(typeof AUDIT_FILTERS)[number], string | string[]>> {
  /** Part of the client's name, in any letter case, or its whole address. No index covers it. */
  client?: string;
  /** Selects the entries of what failed. No index covers it. */
  onlyFailures?: boolean;
  /** Selects this owner's entries, as the owner may see them. */
  owner?: AuditOwner;
  since?: number;
  /** The first time that is left out. */
  until?: number;
  /** Selects the entries whose ids sort before this one. */
  before?: string;
}

/** `writer` tells processes apart, and `number` orders one writer's entries within a millisecond. */
export function auditId(time: number, writer: number, number: number): string {
  const wrapped = (value: number, length: number): string => digitsOf(value % 36 ** length, length);
  return idPrefixAt(time) + wrapped(writer, WRITER_LENGTH) + wrapped(number, NUMBER_LENGTH);
}

export function newAuditWriter(): number {
  return randomInt(36 ** WRITER_LENGTH);
}

/** This sorts after the ids of earlier times, and before all others. */
export function idPrefixAt(time: number): string {
  return digitsOf(Math.min(Math.max(0, Math.floor(time)), 36 ** TIME_LENGTH - 1), TIME_LENGTH);
}

/** The ids that a query selects lie strictly between these two. */
export function idRangeOf({ since = 0, until, before = AFTER_ALL_IDS }: AuditQuery): [string, string] {
  const end = until === undefined ? before : idPrefixAt(until);
  return [idPrefixAt(since), end < before ? end : before];
}

/** The entries that match the query's fields, each as the query's owner may see it. */
export function selectEntries(entries: AuditEntry[], query: AuditQuery): AuditEntry[] {
  const { owner } = query;
  const visible = owner ? entries.filter((entry) => entry[owner[0]] === owner[1]).map(asCallerSees) : entries;
  const filters = filtersOf(query);
  const client = query.client?.toLowerCase();
  return visible.filter(
    (entry) =>
      filters.every(([field, values]) => values.some((value) => value === entry[field])) &&
      (!client || entry.address === client || entry.client?.toLowerCase().includes(client)) &&
      (!query.onlyFailures || hasFailed(entry)),
  );
}

/** The indexed fields that a query names, each with the values that it may have. */
export function filtersOf(
  query: AuditQuery,
): Array<[field: (typeof AUDIT_FILTERS)[number], values: string[]]> {
  return AUDIT_FILTERS.flatMap((field) =>
    query[field] === undefined ? [] : [[field, [query[field]].flat()]],
  );
}

/** A review's outcome is the guardian's verdict on a call, which has an entry of its own. */
export function hasFailed({ action, outcome }: AuditEntry): boolean {
  return outcome !== "ok" && outcome !== "cancelled" && action !== "approval.review";
}

function asCallerSees(entry: AuditEntry): AuditEntry {
  return entry.asked === undefined ? entry : { ...entry, server: undefined, subject: entry.asked };
}

function digitsOf(value: number, length: number): string {
  // V8 writes a number over 31 bits in another base far more slowly, so it is given five digits at a time.
  const high = length > 5 ? digitsOf(Math.floor(value / 36 ** 5), length - 5) : "";
  return high + ((value % 36 ** 5) | 0).toString(36).padStart(Math.min(length, 5), "0");
}
