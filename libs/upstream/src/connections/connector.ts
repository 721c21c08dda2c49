import { mkdirSync } from "node:fs";
import { Failure, messageOf } from "@toolyard/base";
import { ConfigError, resolveTarget, type ServerConfig } from "@toolyard/config";
import type { Era, Implementation } from "@toolyard/mcp";
import { Connection, type TransportChoice } from "../client/connection.ts";
import { type KnownEras, otherEra } from "../client/handshake.ts";
import { kindsOf } from "../kinds/kind-of.ts";
import type { KindContext, ServerKind } from "../server-kind/server-kind.ts";
import type { TransportFactory } from "../transport/transport.ts";
import { CredentialMask } from "./credential-mask.ts";
import { RestartBackoff } from "./restart-backoff.ts";

/** Servers often send `list_changed` as they start. An idle connection ignores it for this long. */
const START_UP_MS = 1000;

export interface ConnectorOptions extends KindContext {
  identity: Implementation;
  startTimeoutMs: number;
  /** Whether the server is told that its client can show MCP Apps. */
  declaresUi: boolean;
}

interface Route {
  kind: ServerKind;
  transports: TransportFactory;
}

/** Opens one server's connections, and remembers which eras it speaks and whether it keeps failing. */
export class Connector {
  readonly backoff = new RestartBackoff();
  readonly eras: KnownEras = {};
  readonly mask = new CredentialMask(() => this.#teamCredentials());
  /** Whether a legacy HTTP server keeps sessions. Unknown until it has been reached in that era. */
  hasSessions: boolean | undefined;
  readonly #server: ServerConfig;
  readonly #options: ConnectorOptions;
  readonly #onListsChanged: () => void;
  /** The route that worked last, and the other one if the server's transport is to be detected. */
  #routes: [Route, Route?];
  readonly #open = new Set<Connection>();
  #latestSecrets: string[] = [];
  /** The credentials of every connection so far, since an `envFile` can change while an older process runs. */
  readonly #credentials = new Set<string>();
  #closed = false;

  constructor(server: ServerConfig, options: ConnectorOptions, onListsChanged: () => void) {
    this.#server = server;
    this.#options = options;
    this.#onListsChanged = onListsChanged;
    const routeOf = (kind: ServerKind): Route => ({
      kind,
      transports: kind.createTransportFactory(server, options),
    });
    const [first, second] = kindsOf(server);
    this.#routes = [routeOf(first), second && routeOf(second)];
  }

  get kind(): ServerKind {
    return this.#routes[0].kind;
  }

  /** The values to mask in the server's error messages. */
  get secrets(): string[] {
    return [...this.#latestSecrets, ...this.#credentials, ...this.#tokens()];
  }

  /** The wanted era, unless the server is known not to speak it. */
  eraFor(wanted: Era = "modern"): Era {
    if (this.kind.onlyEra) return this.kind.onlyEra;
    return this.eras[wanted] === false && this.eras[otherEra(wanted)] ? otherEra(wanted) : wanted;
  }

  connect(era: Era, shared: boolean): Connection {
    if (this.#closed)
      throw new Failure("unavailable", `Server "${this.#server.name}" was changed or stopped. Try again.`);
    if (this.kind.startsProcess) this.backoff.throwIfTooSoon();
    const connection = this.#start(era, shared);
    this.#open.add(connection);
    void connection.ended.then(() => this.#open.delete(connection));

    let startUpEndsAt = Number.POSITIVE_INFINITY;
    connection.ready.then(
      (serverInfo) => {
        const [first, second] = this.#routes;
        if (connection.kind === second?.kind) this.#routes = [second, first];
        if (serverInfo.era === "legacy") this.hasSessions = serverInfo.hasSessions === true;
        startUpEndsAt = Date.now() + START_UP_MS;
      },
      (error) => connection.wasLost && this.backoff.recordFailure(messageOf(error)),
    );
    connection.observers.add(({ method }) => {
      if (!method.endsWith("/list_changed") || connection.isListing) return;
      if (shared || !connection.peer.isIdle || Date.now() > startUpEndsAt) this.#onListsChanged();
    });
    return connection;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#open].map((connection) => connection.close()));
  }

  /** The team's credentials that the server has been given. A person's own are not among them. */
  #teamCredentials(): string[] {
    return [...this.#credentials, ...(this.#routes[0].transports.auth?.isTeamGrant ? this.#tokens() : [])];
  }

  #tokens(): string[] {
    return this.#routes.flatMap((route) => route?.transports.auth?.tokens ?? []);
  }

  #start(era: Era, shared: boolean): Connection {
    const server = this.#server;
    const { identity, variables, startTimeoutMs, declaresUi } = this.#options;
    try {
      if (variables.userDir) mkdirSync(variables.userDir, { recursive: true, mode: 0o700 });
      const target = resolveTarget(server, variables);
      this.#latestSecrets = target.secrets;
      for (const credential of target.credentials) this.#credentials.add(credential);
      const choiceOf = ({ kind, transports }: Route): TransportChoice => ({
        kind,
        open: (events, connection) => transports.open(target, events, connection),
      });
      const [first, second] = this.#routes;
      return new Connection({
        server,
        transport: choiceOf(first),
        fallback: second && choiceOf(second),
        declaresUi,
        identity,
        shared,
        era,
        eras: this.eras,
        startTimeoutMs: Math.max(startTimeoutMs, (server.timeoutSeconds ?? 0) * 1000),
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
}
