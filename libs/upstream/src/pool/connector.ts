import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { Failure, messageOf } from "@toolyard/base";
import { ConfigError, resolveTarget, type ServerConfig, type Target, type Variables } from "@toolyard/config";
import type { Era, Implementation, Notification } from "@toolyard/mcp";
import type { Logger } from "@toolyard/telemetry";
import type { Authoriser } from "../authoriser.ts";
import { Connection } from "../connection.ts";
import { CredentialMask } from "../credential-mask.ts";
import { type KnownEras, otherEra } from "../handshake.ts";
import type { SandboxPolicy } from "../processes/sandbox-policy.ts";
import { Stderr } from "../processes/stderr.ts";
import type { Supervisor } from "../processes/supervisor.ts";
import { Bearer } from "../transports/bearer.ts";
import type { HttpAgent } from "../transports/http-agent.ts";
import { HttpClient } from "../transports/http-client.ts";
import { LegacySseTransport } from "../transports/legacy-sse.ts";
import { StdioTransport } from "../transports/stdio.ts";
import { StreamableHttpTransport } from "../transports/streamable-http.ts";
import type { Transport, TransportEvents } from "../transports/transport.ts";
import { Restarts } from "./restarts.ts";

/** Servers often announce their lists as they start, which is no news. */
const START_UP_MS = 1000;

export interface ConnectorOptions {
  identity: Implementation;
  variables: Variables;
  /** Holds the servers' logs, and people's folders. */
  dataDir: string;
  sandbox: SandboxPolicy;
  /** Whether stderr is logged during calls, as well as during discovery. */
  logCalls: boolean;
  startTimeoutMs: number;
  supervisor: Supervisor;
  agent: HttpAgent;
  tunnelAgent: HttpAgent;
  authoriser?: Authoriser;
  log: Logger;
}

/** Opens one server's connections, and remembers what they showed: its eras, and whether it keeps failing. */
export class Connector {
  readonly restarts = new Restarts();
  readonly eras: KnownEras = {};
  readonly mask = new CredentialMask(() => this.#credentials());
  /** Whether a legacy HTTP server keeps sessions. Unknown until it has been reached in that era. */
  hasSessions: boolean | undefined;
  readonly #server: ServerConfig;
  readonly #surroundings: ConnectorOptions;
  readonly #onListsChanged: () => void;
  readonly #open = new Set<Connection>();
  readonly #bearer: Bearer | undefined;
  #target: Target | undefined;
  /** Those of every connection so far, since an `envFile` can change while an older process runs. */
  readonly #given = new Set<string>();
  #closed = false;

  constructor(server: ServerConfig, surroundings: ConnectorOptions, onListsChanged: () => void) {
    this.#server = server;
    this.#surroundings = surroundings;
    this.#onListsChanged = onListsChanged;
    const { authoriser } = surroundings;
    this.#bearer =
      server.transport !== "stdio" && server.oauth && authoriser ? new Bearer(server, authoriser) : undefined;
  }

  /** The values to mask in what the server says of its own failures. */
  get secrets(): string[] {
    return [...(this.#target?.secrets ?? []), ...this.#given, ...(this.#bearer?.tokens ?? [])];
  }

  /** The era that is wanted, unless the server is known not to speak it. */
  eraFor(wanted: Era = "modern"): Era {
    if (this.#server.transport === "sse") return "legacy";
    return this.eras[wanted] === false && this.eras[otherEra(wanted)] ? otherEra(wanted) : wanted;
  }

  connect(era: Era, shared: boolean): Connection {
    const server = this.#server;
    if (this.#closed)
      throw new Failure("unavailable", `Server "${server.name}" was changed or stopped. Try again.`);
    if (server.transport === "stdio") this.restarts.check();
    const connection = this.#start(era, shared);
    this.#open.add(connection);
    void connection.ended.then(() => this.#open.delete(connection));

    let newsFrom = Number.POSITIVE_INFINITY;
    connection.ready.then(
      (greeting) => {
        if (greeting.era === "legacy") this.hasSessions = greeting.hasSessions === true;
        newsFrom = Date.now() + START_UP_MS;
      },
      (error) => connection.wasLost && this.restarts.failed(messageOf(error)),
    );
    connection.observers.add(({ method }: Notification) => {
      if (!method.endsWith("/list_changed") || connection.listing) return;
      if (shared || !connection.peer.isIdle || Date.now() > newsFrom) this.#onListsChanged();
    });
    return connection;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#open].map((connection) => connection.close()));
  }

  /** The team's credentials that the server has been given. A person's own are not among them. */
  #credentials(): string[] {
    const server = this.#server;
    const hasTeamGrant = server.transport !== "stdio" && server.oauth?.grant === "shared";
    return [...this.#given, ...((hasTeamGrant && this.#bearer?.tokens) || [])];
  }

  #start(era: Era, shared: boolean): Connection {
    const server = this.#server;
    const { identity, variables, startTimeoutMs } = this.#surroundings;
    try {
      if (variables.userDir) mkdirSync(variables.userDir, { recursive: true, mode: 0o700 });
      const target = resolveTarget(server, variables);
      this.#target = target;
      for (const credential of target.credentials) this.#given.add(credential);
      return new Connection({
        server,
        identity,
        shared,
        era,
        eras: this.eras,
        startTimeoutMs: Math.max(startTimeoutMs, (server.timeoutSeconds ?? 0) * 1000),
        openTransport: (events, connection) => this.#openTransport(target, events, connection),
      });
    } catch (error) {
      // Node's own errors here quote the argument that it refused, which may be a secret.
      const why =
        error instanceof ConfigError
          ? error.message
          : "its command, arguments or environment were refused by the system.";
      throw new Failure("unavailable", `Server "${server.name}" could not be started: ${why}`);
    }
  }

  #openTransport(target: Target, events: TransportEvents, connection: Connection): Transport {
    const { supervisor, agent, tunnelAgent, dataDir, sandbox, variables, logCalls, log } = this.#surroundings;
    const { name, node } = this.#server;
    if (target.transport === "stdio") {
      const stderr = new Stderr(
        name,
        join(dataDir, "logs"),
        target.secrets,
        log,
        () => logCalls || connection.use === "discovery",
      );
      return new StdioTransport(
        name,
        sandbox.launchOf(name, target, variables.userDir),
        supervisor,
        stderr,
        events,
      );
    }
    const client = new HttpClient(
      this.#server,
      target,
      node === "reverse" ? tunnelAgent : agent,
      this.#bearer,
    );
    return target.transport === "sse"
      ? new LegacySseTransport(client, events)
      : new StreamableHttpTransport(client, events);
  }
}
