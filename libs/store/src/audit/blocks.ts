import { hash } from "node:crypto";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import type { CounterUpdate } from "./counters.ts";
import { AUDIT_FILTERS, type AuditEntry, type AuditQuery, filtersOf } from "./entry.ts";
import type { AuditStorage } from "./ports.ts";

const MAX_ENTRIES = 400;
const MAX_CHARACTERS = 256 * 1024;
const INDEXED_FIELDS = [...AUDIT_FILTERS, "userId", "credential"] as const;
export const TERM_LENGTH = 8;
/** Every block has this term. */
const EVERY_BLOCK = "";

/**
 * Consecutive entries, as compressed JSON Lines. Like the leaves of a B-tree, blocks never overlap: a block
 * holds the entries from its key, which is an id, up to the next block's key.
 */
export interface Block {
  key: string;
  body: Buffer;
}

/** Says that a block has an entry with some value in some field. The term is a digest of those two. */
type Posting = [term: string, key: string];

export interface BlockChange {
  /** The change is made only if `blockFor(id)` is still `old`. */
  id: string;
  old: Block | undefined;
  /** These replace `old`. */
  blocks: Block[];
  added: Posting[];
  removed: Posting[];
  counters: CounterUpdate[];
}

/** What SQLite and Redis each provide to keep the audit log in blocks. */
export interface BlockStore extends Pick<AuditStorage, "readCounters" | "readTotals" | "deleteCounters"> {
  /** The block with the greatest key that is not after the id. */
  blockFor(id: string): Promise<Block | undefined>;
  oldestBlock(): Promise<Block | undefined>;
  bodiesOf(keys: string[]): Promise<Array<Buffer | undefined>>;
  /** Some of the greatest keys before `id` that have the term, descending. It is empty only if there are none. */
  keysBefore(term: string, id: string): Promise<string[]>;
  /** Makes the change atomically, and says whether it was made. */
  change(change: BlockChange): Promise<boolean>;
}

/** Parses only the lines that `mayMatch`, since parsing is most of the cost of a search. */
export function entriesIn(body: Buffer, mayMatch: (line: string) => boolean = () => true): AuditEntry[] {
  return JSON.parse(`[${linesIn(body).filter(mayMatch).join()}]`);
}

/** Whether a block is half full or more, and ends before the id. Entries from that id on then start a new block. */
export function isClosedTo({ body }: Block, id: string): boolean {
  const lines = linesIn(body);
  return lines.length >= MAX_ENTRIES / 2 && JSON.parse(lines.at(-1) ?? "").id < id;
}

function linesIn(body: Buffer): string[] {
  return inflateRawSync(body, { chunkSize: MAX_CHARACTERS / 2 })
    .toString()
    .split("\n");
}

/** Packs sorted entries into blocks to replace `old`, and works out how the index changes. */
export function repack(
  old: Block | undefined,
  oldEntries: AuditEntry[],
  entries: AuditEntry[],
): Pick<BlockChange, "blocks" | "added" | "removed"> {
  const lines = entries.map((entry) => JSON.stringify(entry));
  const characters = lines.reduce((sum, line) => sum + line.length, 0);
  // Equal parts leave room for entries that come late, from another replica.
  const parts = Math.ceil(Math.max(lines.length / MAX_ENTRIES, characters / MAX_CHARACTERS));
  const size = Math.ceil(lines.length / parts);
  const stale = valuesOf(oldEntries);
  const blocks: Block[] = [];
  const added: Posting[] = [];
  for (let start = 0; start < lines.length; start += size) {
    const part = entries.slice(start, start + size);
    const key = start === 0 && old ? old.key : (part[0]?.id ?? "");
    blocks.push({ key, body: deflateRawSync(lines.slice(start, start + size).join("\n"), { level: 3 }) });
    for (const value of valuesOf(part)) {
      if (start > 0 || !stale.delete(value)) added.push([termOf(value), key]);
    }
  }
  return { blocks, added, removed: old ? [...stale].map((value) => [termOf(value), old.key]) : [] };
}

/** To hold a match, a block must have a term from each of these lists. */
export function termsOf(query: AuditQuery): string[][] {
  const lists = conditionsOf(query).map(([field, values]) =>
    values.map((value) => termOf(`${field}=${value}`)),
  );
  return lists.length > 0 ? lists : [[termOf(EVERY_BLOCK)]];
}

export function conditionsOf(query: AuditQuery): Array<[field: string, values: string[]]> {
  const { owner } = query;
  return owner ? [[owner[0], [owner[1]]], ...filtersOf(query)] : filtersOf(query);
}

function valuesOf(entries: AuditEntry[]): Set<string> {
  const values = new Set(entries.length > 0 ? [EVERY_BLOCK] : []);
  for (const field of INDEXED_FIELDS) {
    for (const value of new Set(entries.map((entry) => entry[field]))) {
      if (value !== undefined) values.add(`${field}=${value}`);
    }
  }
  for (const { asked } of entries) if (asked !== undefined) values.add(`subject=${asked}`);
  return values;
}

/** Two values with one term cost only the reading of a block that has no match. */
function termOf(value: string): string {
  return hash("sha256", value, "base64url").slice(0, TERM_LENGTH);
}
