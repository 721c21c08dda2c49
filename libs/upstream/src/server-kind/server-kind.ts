import type { ServerConfig, Target, Variables } from "@toolyard/config";
import type { HttpAgent } from "@toolyard/http-client";
import type { Era } from "@toolyard/mcp";
import type { Store } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import type { Authoriser } from "../http/authoriser.ts";
import type { SandboxPolicy } from "../processes/sandbox-policy.ts";
import type { Supervisor } from "../processes/supervisor.ts";
import type { TransportFactory } from "../transport/transport.ts";

/** All that differs between kinds of server. Each kind has a folder in `kinds/`, and `kindOf` chooses one. */
export interface ServerKind<Server extends ServerConfig = ServerConfig, Resolved extends Target = Target> {
  /** Whether each connection is a process that Toolyard starts, which can crash or hang and holds the state. */
  startsProcess: boolean;
  /** Whether each request is an exchange of its own, which has headers, always ends, and is cancelled by closing. */
  hasRequestStreams: boolean;
  /** Set if the transport exists in one era only. */
  onlyEra?: Era;
  /** When discovery tries the legacy era on a modern server. The default is until the server has refused it. */
  probesOtherEra?: "always" | "never";
  /** Replaces the default bounds on each of the server's lists. */
  listLimits?: { entries: number; mebibytes: number };
  /** Throws the reason if the server must not be started in this process. */
  checkCanStart?(target: Resolved, context: KindContext): void;
  /** What an operator should know about running the server in this process. */
  warningsAbout?(server: Server, context: KindContext): string[];
  createTransportFactory(server: Server, context: KindContext): TransportFactory<Resolved>;
}

/** The settings and resources of this process that a kind may use. */
export interface KindContext {
  variables: Variables;
  /** Contains the servers' logs and people's folders. */
  dataDir: string;
  sandbox: SandboxPolicy;
  /** Whether stderr is logged during calls, as well as during discovery. */
  logCalls: boolean;
  supervisor: Supervisor;
  agent: HttpAgent;
  /** Sends requests through the tunnels of reverse nodes. */
  tunnelAgent: HttpAgent;
  authoriser?: Authoriser;
  store: Store;
  log: Logger;
}
