import { messageOf } from "@toolyard/base";
import type { Redis, RedisOptions } from "ioredis";
import { StoreError } from "../store-error.ts";
import { isReplica, type RedisInfo, readInfo, whyUnusable } from "./info.ts";
import { parseRedisUrl } from "./url.ts";

/** A Redis that sends nothing for this long while a command waits counts as disconnected. */
const TIMEOUT_MS = 5000;
const LONGEST_RETRY_MS = 500;
const ROLE_CHECK_MS = 1000;
const MAX_WAITING_COMMANDS = 100_000;

export interface RedisAddress {
  /** The URL may hold a password, so never log it. */
  url: string;
  /** The prefix of every key and channel, so that one Redis can hold several Toolyards. */
  prefix: string;
}

/** A command fails at once while there is no connection. */
const FAIL_FAST: RedisOptions = {
  enableOfflineQueue: false,
  maxRetriesPerRequest: 0,
  socketTimeout: TIMEOUT_MS,
};

/**
 * Resolves with a client that reconnects for ever, follows the primary through a failover, and never sends
 * a command twice. `onError` is called once for each outage. Without `options`, no command waits for a connection.
 */
export async function connectRedis(
  url: string,
  onError: (error: unknown) => void,
  options: RedisOptions = FAIL_FAST,
): Promise<Redis> {
  const { label, sentinel } = parseRedisUrl(url);
  // The client is loaded here, so that embedded mode does not pay for it.
  const { default: Client } = await import("ioredis");
  const { directOptions, sentinelOptions } = await import("./connectors.ts");
  let hasStarted = false;
  let cause: unknown;
  const common: RedisOptions = {
    lazyConnect: true,
    connectTimeout: TIMEOUT_MS,
    retryStrategy: (tries) => Math.min(tries * 50, LONGEST_RETRY_MS),
    // With `true`, the refused command fails and is not sent again.
    reconnectOnError: isDemotion,
    autoResendUnfulfilledCommands: false,
    autoResubscribe: false,
    maintNotifications: "disabled",
    disableClientInfo: true,
    ...options,
  };
  function noteRefusal(info: RedisInfo): void {
    cause = whyUnusable(info);
  }
  const client = sentinel
    ? new Client({ ...common, ...sentinelOptions(sentinel, () => (hasStarted ? LONGEST_RETRY_MS : null)) })
    : new Client(url, { ...common, ...directOptions(noteRefusal) });
  client.on("error", (error) => {
    cause = error;
  });
  try {
    await client.connect();
    noteRefusal(await readInfo(client));
    if (cause) throw cause;
  } catch (error) {
    client.disconnect();
    throw new StoreError(`Cannot use Redis at ${label}: ${messageOf(cause ?? error)}`);
  }
  hasStarted = true;
  function reportNextOutage(): void {
    client.once("reconnecting", () => {
      onError(new StoreError(`The connection to Redis at ${label} was lost. Trying again.`));
      client.once("ready", reportNextOutage);
    });
  }
  reportNextOutage();
  watchRole(client);
  return client;
}

/** Whether Redis refused or ended a command because it has become a replica. */
export function isDemotion({ message }: Error): boolean {
  return /^(READONLY|UNBLOCKED|MASTERDOWN) /.test(message);
}

/** Drops the connection, if there is one, and makes a new one. */
export function reconnect(client: Redis): void {
  if (client.status === "ready") client.disconnect(true);
}

/** A primary keeps its connections when it becomes a replica, so an idle client has to ask. */
function watchRole(client: Redis): void {
  const timer = setInterval(async () => {
    if (client.status !== "ready") return;
    if (await readInfo(client, "replication").then(isReplica, () => false)) reconnect(client);
  }, ROLE_CHECK_MS).unref();
  client.once("end", () => clearInterval(timer));
}

/** Runs commands on the client. Whatever goes wrong comes back as a `StoreError`. */
export async function askRedis<T>(client: Redis, commands: () => Promise<T>): Promise<T> {
  if (client.commandQueue.length >= MAX_WAITING_COMMANDS) {
    throw new StoreError(
      `Redis has the limit of ${MAX_WAITING_COMMANDS} commands to answer. Try again shortly.`,
    );
  }
  try {
    return await commands();
  } catch (error) {
    // ioredis's own errors hold the command's arguments, which must not reach a log.
    if (error instanceof Error && error.name === "ReplyError")
      throw new StoreError(`Redis refused a command: ${messageOf(error)}`);
    throw new StoreError("Redis cannot be reached. Try again shortly.");
  }
}
