import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const MARKER_FILE = "migrated";

export function markMigrated(dataDir: string, host: string): void {
  const text = `state.db was copied to the Redis at ${host} on ${new Date().toISOString()}.\n`;
  writeFileSync(join(dataDir, MARKER_FILE), text, { mode: 0o600 });
}

/** Warns that the embedded store is stale: a token revoked there still works on the Redis. */
export function staleStoreWarning(dataDir: string): string | undefined {
  const marker = join(dataDir, MARKER_FILE);
  if (!existsSync(marker)) return undefined;
  return `This uses the store in ${dataDir}, which was migrated to Redis; gateways there do not see it. If you have gone back to it, delete ${marker}.`;
}

export function hasUnmigratedStore(dataDir: string): boolean {
  return existsSync(join(dataDir, "state.db")) && !existsSync(join(dataDir, MARKER_FILE));
}
