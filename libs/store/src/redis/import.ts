import { randomUUID } from "node:crypto";
import type { Redis } from "ioredis";
import { createBlockStorage } from "../audit/block-storage.ts";
import { FORMAT_VERSION } from "../format.ts";
import { StoreError } from "../store-error.ts";
import type { StoreContents } from "../transfer/contents.ts";
import { createAuditBlocks } from "./audit-blocks.ts";
import { askRedis, connectRedis, type RedisAddress } from "./connect.ts";
import { formatKeyOf, IMPORT_MARKER_PREFIX } from "./format.ts";
import { swapArguments } from "./records.ts";
import { scanKeys } from "./scan-keys.ts";

const BATCH_COMMANDS = 500;
const BATCH_CHARACTERS = 4_000_000;

type Command = [name: string, ...args: string[]];

export interface ImportOptions {
  /** Runs once everything is written. If it throws, the import is undone. */
  confirm(): void;
}

/**
 * Fills an unused prefix, wholly or not at all. Meanwhile the format key holds this import's marker, which
 * keeps gateways out and tells a later import that the keys under the prefix are left over from this one.
 */
export async function importIntoRedis(
  { url, prefix }: RedisAddress,
  contents: StoreContents,
  { confirm }: ImportOptions,
): Promise<void> {
  const formatKey = formatKeyOf(prefix);
  const client = await connectRedis(url, () => {});
  const marker = IMPORT_MARKER_PREFIX + randomUUID();

  async function write(commands: Command[], expected: string | null = marker): Promise<void> {
    if (await transact(client, formatKey, expected, commands)) return;
    throw new StoreError("Another Toolyard began to use this Redis meanwhile, so this copy was stopped.");
  }
  async function clear(): Promise<void> {
    for await (const keys of scanKeys(client, `${prefix}:`)) await write([["unlink", ...keys]]);
  }

  try {
    const found = await askRedis(client, () => client.get(formatKey));
    const isLeftover = found?.startsWith(IMPORT_MARKER_PREFIX);
    if (!isLeftover && (found !== null || !(await scanKeys(client, `${prefix}:`).next()).done))
      throw inUse(prefix);
    await write([["set", formatKey, marker]], found);
    try {
      await clear();
      for (const batch of batchesOf(commandsFor(contents, prefix))) await write(batch);
      const audit = createBlockStorage(createAuditBlocks(client, `${prefix}:`));
      for (const entries of contents.audit) {
        // This empty write stops the copy if another import has taken over.
        await write([]);
        await audit.add(entries);
      }
      confirm();
      await write([["set", formatKey, String(FORMAT_VERSION)]]);
    } catch (error) {
      // If the clean-up fails too, the marker stays and the next import cleans up.
      await clear()
        .then(() => write([["del", formatKey]]))
        .catch(() => {});
      throw error;
    }
  } finally {
    client.disconnect();
  }
}

function inUse(prefix: string): StoreError {
  return new StoreError(
    `This Redis is in use: it holds a Toolyard with the prefix "${prefix}". Nothing was changed. Choose another --redis-prefix or database. If that was only a trial, stop its gateways and workers, and delete the keys ${prefix}.format and ${prefix}:*.`,
  );
}

function* commandsFor({ entries, collectionRecords }: StoreContents, prefix: string): Iterable<Command> {
  // Lifetimes are relative, since Redis's clock need not agree with ours.
  const lifetime = (expiresAt: number): string => String(Math.max(1, expiresAt - Date.now()));
  for (const { key, value, expiresAt } of entries) {
    yield ["set", `${prefix}:${key}`, value, ...(expiresAt === undefined ? [] : ["px", lifetime(expiresAt)])];
  }
  for (const { collection, id, value, indexKeys, expiresAt } of collectionRecords) {
    const ttlMs = expiresAt === undefined ? undefined : expiresAt - Date.now();
    yield ["eval", ...swapArguments(`${prefix}:`, collection, id, undefined, { value, indexKeys, ttlMs })];
  }
}

function* batchesOf(commands: Iterable<Command>): Iterable<Command[]> {
  const batch: Command[] = [];
  let characters = 0;
  for (const command of commands) {
    batch.push(command);
    characters += command.reduce((sum, word) => sum + word.length, 0);
    if (batch.length < BATCH_COMMANDS && characters < BATCH_CHARACTERS) continue;
    yield batch.splice(0);
    characters = 0;
  }
  if (batch.length > 0) yield batch;
}

/** Runs the commands in one transaction, and only if the key holds the expected value. */
function transact(
  client: Redis,
  key: string,
  expected: string | null,
  commands: Command[],
): Promise<boolean> {
  return askRedis(client, async () => {
    await client.watch(key);
    if ((await client.get(key)) !== expected) return false;
    const replies = await client
      .multi(commands)
      .exec()
      .catch((error) => {
        // Redis's reason, such as a lack of memory, is in its answer to a command and not to EXEC.
        throw error.previousErrors?.[0] ?? error;
      });
    for (const [error] of replies ?? []) if (error) throw error;
    return replies !== null;
  });
}
