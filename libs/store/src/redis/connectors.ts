import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import { AbstractConnector, type RedisOptions, SentinelConnector } from "ioredis";
import { isReplica, type RedisInfo } from "./info.ts";
import type { SentinelAddress } from "./url.ts";

// A connector is an option, so it also governs the connections that BullMQ duplicates from ours.

/** The next sentinel is asked after this long. */
const SENTINEL_TIMEOUT_MS = 2000;

/** Connects to one address, and tries again for as long as a replica answers there. */
export function directOptions(onInfo: (info: RedisInfo) => void): RedisOptions {
  class PrimaryConnector extends AbstractConnector {
    readonly #options: RedisOptions;

    constructor(options: unknown) {
      // ioredis passes the client's options, though it types them as unknown.
      const clientOptions = options as RedisOptions;
      super(clientOptions.disconnectTimeout ?? 0);
      this.#options = clientOptions;
    }

    override check(info: RedisInfo): boolean {
      onInfo(info);
      return !isReplica(info);
    }

    async connect(): Promise<Socket> {
      const { host = "", port = 0, family, tls } = this.#options;
      const address = { host, port, family };
      const socket = tls ? connectTls({ ...address, ...serverNameOf(host) }) : connect(address);
      this.stream = socket.once("error", (error) => {
        this.firstError = error;
      });
      return socket;
    }
  }
  return { Connector: PrimaryConnector };
}

/** Asks the sentinels for the primary. `retryMs` gives the pause after all have failed, or null to give up. */
export function sentinelOptions(
  { hasTls, ...address }: SentinelAddress,
  retryMs: () => number | null,
): RedisOptions {
  return {
    ...address,
    sentinelCommandTimeout: SENTINEL_TIMEOUT_MS,
    sentinelRetryStrategy: retryMs,
    sentinelReconnectStrategy: () => SENTINEL_TIMEOUT_MS,
    // Sentinels never forget a peer, so a list learned from them would fill with dead addresses.
    updateSentinels: false,
    // After a commanded failover, the old primary goes on taking writes for several seconds.
    failoverDetector: true,
    ...(hasTls && {
      tls: {},
      enableTLSForSentinelMode: true,
      natMap: withServerName,
      Connector: TlsSentinels,
    }),
  };
}

/** ioredis has one set of TLS options for all sentinels, but each needs its own server name. */
class TlsSentinels extends SentinelConnector {
  constructor(options: unknown) {
    super(options as RedisOptions);
    const connectToSentinel = Reflect.get(this, "connectToSentinel").bind(this);
    Reflect.set(this, "connectToSentinel", (endpoint: { host: string }, more?: RedisOptions) =>
      connectToSentinel(endpoint, { ...more, tls: serverNameOf(endpoint.host) }),
    );
  }
}

/** ioredis hands the mapped address of the primary to `tls.connect` as it is. */
function withServerName(address: string): { host: string; port: number } {
  const colon = address.lastIndexOf(":");
  const host = address.slice(0, colon);
  return { host, port: Number(address.slice(colon + 1)), ...serverNameOf(host) };
}

/** Node sends SNI only if it is given a name, and RFC 6066 forbids an IP address there. */
function serverNameOf(host: string): { servername?: string } {
  return isIP(host) ? {} : { servername: host };
}
