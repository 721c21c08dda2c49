import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** A path in a new folder, which is deleted when the test ends. */
export function scratchPath(...parts: string[]): string {
  const folder = mkdtempSync(join(tmpdir(), "toolyard-config-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return join(folder, ...parts);
}
