import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const NOTE = "migrated";

export function noteMigration(dataDir: string, host: string): void {
  const text = `state.db was copied to the Redis at ${host} on ${new Date().toISOString()}.\n`;
  writeFileSync(join(dataDir, NOTE), text, { mode: 0o600 });
}

/** A token that is revoked in the store that was left behind still works on the Redis. */
export function leftBehind(dataDir: string): string | undefined {
  const note = join(dataDir, NOTE);
  if (!existsSync(note)) return undefined;
  return `This uses the store in ${dataDir}, which was migrated to Redis; gateways there do not see it. If you have gone back to it, delete ${note}.`;
}

export function hasUnmigratedStore(dataDir: string): boolean {
  return existsSync(join(dataDir, "state.db")) && !existsSync(join(dataDir, NOTE));
}
