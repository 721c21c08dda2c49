import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { objectOf } from "@toolyard/protocol";

const FILE = "gateway.json";

/** What a gateway's flags decided, which other commands on its data directory cannot otherwise know. */
export interface RunningGateway {
  port: number;
  publicUrl?: string;
  usesRedis: boolean;
}

/** Gives the function that withdraws it. It is only a hint, so a gateway that cannot leave it runs on. */
export function announceGateway(dataDir: string, gateway: RunningGateway): () => void {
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

/** The last gateway to have started on the data directory, if it still runs. */
export function runningGateway(dataDir: string): RunningGateway | undefined {
  const { pid, port, publicUrl, usesRedis } = read(dataDir);
  if (typeof pid !== "number" || typeof port !== "number" || !isAlive(pid)) return undefined;
  return {
    port,
    publicUrl: typeof publicUrl === "string" ? publicUrl : undefined,
    usesRedis: usesRedis === true,
  };
}

function read(dataDir: string): Record<string, unknown> {
  try {
    return objectOf(JSON.parse(readFileSync(join(dataDir, FILE), "utf8")));
  } catch {
    return {};
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
