export const ISOLATIONS = ["auto", "fresh", "session", "shared"] as const;
type Isolation = (typeof ISOLATIONS)[number];

/** One entry of `mcp.json`, with defaults applied. Plain JSON, with every `${VAR}` still unresolved. */
export type ServerConfig = StdioServer | HttpServer | LocalServer;

/** A server whose tools the gateway runs itself, such as the saved scripts. It has no entry, and nothing connects to it. */
export interface LocalServer extends ServerOptions {
  transport: "local";
}

export interface StdioServer extends ServerOptions {
  transport: "stdio";
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd?: string;
  envFile?: string;
  /** The pool of workers that runs the server. Absent means the workers that were started with no pool. */
  pool?: string;
  /** Absent means the default sandbox. */
  sandbox?: false | SandboxRules;
}

/** Restricts a server to these folders and the system's own. */
export interface SandboxRules {
  read: string[];
  write: string[];
  network: boolean;
  /** The server keeps the default sandbox instead, and the folders are exceptions to what that protects. */
  narrow?: false;
}

export interface HttpServer extends ServerOptions {
  transport: "http" | "sse" | "openapi";
  /** The entry states no transport, so the server may turn out to speak only legacy SSE. */
  detect?: boolean;
  /** For a REST API whose entry has no `url`, this is the URL or file of its description. */
  url: string;
  headers: Record<string, string>;
  query?: Record<string, string>;
  /** Absent where sign-in is switched off. */
  oauth?: OAuthOptions;
  /** Present if Toolyard gets tokens as itself, and nobody signs in. */
  clientCredentials?: ClientCredentialsOptions;
  openapi?: OpenApiOptions;
}

interface OpenApiOptions {
  /** The description's URL or file. */
  source: string;
  /** Whether the entry's `url` replaces the description's servers. */
  hasOwnUrl: boolean;
  /** The entry's `includeTools` and `excludeTools`. They may name tags, which only the description knows. */
  include?: string[];
  exclude: string[];
}

interface ClientCredentialsOptions extends OAuthOptions {
  clientId: string;
  tokenUrl?: string;
  clientAuth?: "basic" | "post";
}

export interface OAuthOptions {
  grant: "user" | "shared";
  clientId?: string;
  clientSecretEnv?: string;
  clientMetadataUrl?: string;
  scopes?: string[] | "all";
  authorizationParams?: Record<string, string>;
  resource?: string | false;
  issuer?: string;
  callbackPort?: number;
}

/** One holder's secrets and grant. A server with them has connections and lists for that holder alone. */
export interface Credentials {
  holder: string;
  /** Changes whenever one of the secrets does. */
  revision: string;
  /** The values of its `${user:NAME}` references. Never store or log them. */
  secrets: Record<string, string>;
  grant?: { holder: string; id: string };
}

export interface ServerOptions {
  name: string;
  description?: string;
  disabled: boolean;
  /** Absent means the default: `MCP_TIMEOUT`, else 60 s. */
  timeoutSeconds?: number;
  maxResultTokens?: number;
  isolation: Isolation;
  spares: number;
  alwaysLoad: string[];
  prefix: boolean;
  pinsDefinitions?: true;
  /** When present, only these tools are served. */
  includeTools?: string[];
  excludeTools: string[];
  sampling: boolean;
  roots: boolean;
  maxConcurrency: number;
  /** Where present, calls on conversations' connections have this limit, and the others `maxConcurrency`. */
  maxConversationCalls?: number;
  maxQueue: number;
  maxSessions: number;
  idleTimeoutSeconds: number;
  /** The gateway adds these for a caller. They never come from a file. */
  credentials?: Credentials;
  /** The hub sets this for a node. A reverse node is reached through the tunnel that its URL's host names. */
  node?: "direct" | "reverse";
}

/** The process to start or the URL to connect to, with variables resolved. Never store or log it. */
export type Target = StdioTarget | HttpTarget;

interface TargetSecrets {
  /** Values to mask in anything that the server prints. It errs on the side of masking. */
  secrets: string[];
  /** The team's credentials among the secrets, which are also masked in the server's messages to members. */
  credentials: string[];
}

export interface StdioTarget extends TargetSecrets, Pick<StdioServer, "transport" | "command" | "args"> {
  /** The child's whole environment. */
  env: Record<string, string>;
  cwd: string;
  /** The sandbox's rules, with absolute paths. */
  sandbox?: false | SandboxRules;
  envFile?: string;
  /** Whether one of the credentials is on the command line. */
  hasCredentialInArgs: boolean;
}

export interface HttpTarget extends TargetSecrets, Pick<HttpServer, "transport" | "detect" | "headers"> {
  /** A `file:` URL for a REST API that has only a description on disk. */
  url: URL;
  /** Present for a REST API. Another server's `query` is part of its URL. */
  openapi?: { source: URL; query: Record<string, string> };
}
