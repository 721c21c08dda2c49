import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { objectOf } from "@toolyard/base";
import { hasEmbeddedGateway } from "@toolyard/gateway";
import { createHostCheck } from "@toolyard/http-server";
import { baseUrlOf } from "../options/gateway-url.ts";

const FILE = "gateway.json";

/** What a gateway's flags set, which other commands on the same data directory cannot otherwise know. */
export interface RunningGateway {
  port: number;
  publicUrl?: string;
  usesRedis: boolean;
}

/** Writes the file, and returns a function that removes it. The file is only a hint, so a failure is ignored. */
export function writeGatewayFile(dataDir: string, gateway: RunningGateway): () => void {
  const file = join(dataDir, FILE);
  try {
    writeFileSync(file, JSON.stringify({ ...gateway, pid: process.pid }), { mode: 0o600 });
  } catch {
    return () => {};
  }
  return () => {
    if (read(dataDir).pid === process.pid) rmSync(file, { force: true });
  };
}

/**
 * The gateway that last started on the data directory, if it still runs. A killed gateway leaves its file behind
 * and its pid may be reused, so an address is returned only while the store has a gateway.
 */
export function runningGateway(dataDir: string): Partial<RunningGateway> | undefined {
  const { pid, port, publicUrl, usesRedis } = read(dataDir);
  if (!isPositive(pid) || pid === process.pid) return undefined;
  try {
    // Signal 0 throws if there is no such process.
    process.kill(pid, 0);
    if (usesRedis === true) return { usesRedis };
    if (!isPositive(port) || port > 65_535) return undefined;
    const url = publicUrl === undefined ? undefined : baseUrlOf(String(publicUrl), FILE);
    // This throws for a host that no gateway would start with.
    if (url) createHostCheck([url]);
    return hasEmbeddedGateway(dataDir) ? { port, publicUrl: url, usesRedis: false } : undefined;
  } catch {
    return undefined;
  }
}

function isPositive(value: unknown): value is number {
  return typeof value === "number" && Number.isInteger(value) && value > 0;
}

function read(dataDir: string): Record<string, unknown> {
  try {
    return objectOf(JSON.parse(readFileSync(join(dataDir, FILE), "utf8")));
  } catch {
    return {};
  }
}
