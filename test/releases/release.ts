import { copyFileSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { onTestFinished } from "vitest";
import { parse } from "yaml";
import { home as newHome } from "../e2e/harness.ts";
import { apiClient } from "../support/api-client.mjs";
import { startGateway } from "../support/embedded.mjs";
import { type createHome, ROOT } from "../support/home.mjs";
import { startRedis } from "../support/redis.mjs";
import { loadRedis } from "./redis-dump.ts";
import type { StandIns } from "./stand-ins.ts";

export const RELEASES = join(ROOT, "test/releases");
/** The folder of each mode's store. */
export const ADAPTERS = { embedded: "sqlite", redis: "redis" } as const;
export const DATA_FILES = ["state.db", "secret.key"];
const REDIS_SECRET_KEY = "a-throw-away-key-for-a-kept-store";

/** What a team would have outside its store: its files, and the tokens and ids that it was given. */
export interface Notes {
  version: string;
  writtenAt: string;
  serversFile: string;
  settings: object;
  tokens: Record<"admin" | "client" | "ada" | "narrow" | "service" | "revoked" | "node", string>;
  cookie: string;
  session: string;
  /** Absent in format 1. */
  connectedClient?: Record<"client_id" | "client_secret" | "access_token" | "refresh_token", string>;
  conversation: string;
  jobs: { finished: string; waiting?: string };
  approvals: { denied: string; pending?: string };
}

/** A home with a copy of what a release stored. */
export async function restoreRelease(format: string, adapter: string) {
  const folder = join(RELEASES, format, adapter);
  const notes: Notes = parse(readFileSync(join(folder, "notes.yaml"), "utf8"));
  const user = newHome({ servers: notes.serversFile, settings: notes.settings });
  if (adapter === "redis") {
    user.redis = await startRedis();
    await user.redis.use((redis) => loadRedis(redis, readFileSync(join(folder, "keys.jsonl"), "utf8")));
  } else {
    mkdirSync(user.dataDir, { recursive: true });
    for (const file of DATA_FILES) copyFileSync(join(folder, file), join(user.dataDir, file));
  }
  return { user, notes };
}

/** The variables that give a gateway the stand-in servers, and a clock that starts at `time`. */
export function environmentOf(home: ReturnType<typeof createHome>, { port }: StandIns, time: number) {
  return {
    NODE_OPTIONS: `--import ${pathToFileURL(join(RELEASES, "replay-environment.mjs"))}`,
    STAND_IN_PORT: String(port),
    CLOCK_AHEAD_MS: String(time - Date.now()),
    ...(home.redis && { TOOLYARD_REDIS_URL: home.redis.url, TOOLYARD_SECRET_KEY: REDIS_SECRET_KEY }),
  };
}

/** A gateway that uses the stand-in servers, with start-up tokens of its own, for the length of the test. */
export async function startWithStandIns(
  home: ReturnType<typeof createHome>,
  standIns: StandIns,
  time = Date.now(),
) {
  const running = await startGateway(home, [], environmentOf(home, standIns, time));
  onTestFinished(() => running.stop());
  const [, client, admin] = await running.printed(/"Bearer (ty_[^"]+)".*Admin token .*?: (\S+)\n/s);
  return Object.assign(running, apiClient(running.url), { tokens: { admin, client } });
}

/** A reverse node with no folder, whose listing therefore names none. */
export async function connectNode(home: ReturnType<typeof createHome>, url: string, token: string) {
  const hub = ["--hub-url", url, "--hub-node-id", "box"];
  const node = home.start(["serve", "mcp", "--tools", "read_file", ...hub], {
    env: { TOOLYARD_HUB_TOKEN: token },
  });
  onTestFinished(() => node.stop());
  await node.printed(/connected to the hub as/);
  return node;
}
