import { messageOf } from "@toolyard/base";
import type { Redis, RedisOptions } from "ioredis";
import { StoreError } from "../store-error.ts";

/** A Redis that sends nothing for this long while a command waits counts as disconnected. */
const TIMEOUT_MS = 5000;
const LONGEST_RETRY_MS = 500;
const MAX_WAITING_COMMANDS = 100_000;

export interface RedisAddress {
  /** The URL may hold a password, so never log it. */
  url: string;
  /** The prefix of every key and channel, so that one Redis can hold several Toolyards. */
  prefix: string;
}

/** A command is sent once, and fails at once while there is no connection. */
const AT_MOST_ONCE: RedisOptions = {
  enableOfflineQueue: false,
  autoResendUnfulfilledCommands: false,
  maxRetriesPerRequest: 0,
  socketTimeout: TIMEOUT_MS,
};

/**
 * Resolves with a client that reconnects for ever. `onError` is called once for each outage.
 * Without `options`, its commands are sent at most once and never wait for a connection.
 */
export async function connectRedis(
  url: string,
  onError: (error: unknown) => void,
  options: RedisOptions = AT_MOST_ONCE,
): Promise<Redis> {
  const host = hostOf(url);
  // The client is loaded here, so that embedded mode does not pay for it.
  const { default: Client } = await import("ioredis");
  const client = new Client(url, {
    lazyConnect: true,
    connectTimeout: TIMEOUT_MS,
    retryStrategy: (tries) => Math.min(tries * 50, LONGEST_RETRY_MS),
    autoResubscribe: false,
    maintNotifications: "disabled",
    disableClientInfo: true,
    ...options,
  });
  let cause: unknown;
  client.on("error", (error) => {
    cause = error;
  });
  try {
    await client.connect();
  } catch (error) {
    client.disconnect();
    throw new StoreError(`Cannot use Redis at ${host}: ${messageOf(cause ?? error)}`);
  }
  function reportNextOutage(): void {
    client.once("reconnecting", () => {
      onError(new StoreError(`The connection to Redis at ${host} was lost. Trying again.`));
      client.once("ready", reportNextOutage);
    });
  }
  reportNextOutage();
  return client;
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

function hostOf(url: string): string {
  const parsed = URL.parse(url);
  const credentials = `${parsed?.username}${parsed?.password}`;
  const isWellFormed = /^rediss?:\/\//.test(url) && /^(\/\d*)?$/.test(parsed?.pathname ?? "");
  if (parsed?.host && isWellFormed && !parsed.hash && !/%(?![0-9a-f]{2})/i.test(credentials))
    return parsed.host;
  throw new StoreError(
    "The Redis URL must be redis://[user:password@]host[:port][/database], or rediss:// for TLS. In the password, write / as %2F, # as %23, ? as %3F and % as %25.",
  );
}
