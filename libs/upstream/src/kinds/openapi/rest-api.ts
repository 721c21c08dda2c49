import { Failure, isFailure, type JsonObject, messageOf, RpcError, unlessAborted } from "@toolyard/base";
import { type HttpServer, type HttpTarget, maskSecrets } from "@toolyard/config";
import { type HttpAgent, networkOf } from "@toolyard/http-client";
import { ErrorCode } from "@toolyard/mcp";
import {
  buildRequest,
  type Configured,
  compileInWorker,
  DOCUMENT_TYPES,
  type Document,
  DocumentRefused,
  fetchDocument,
  InvalidArguments,
  type Operation,
  publicAgent,
  readBounded,
  readFileDocument,
  toolOf,
  toResult,
} from "@toolyard/openapi";
import { type BearerAuth, challengeIn } from "../../http/bearer-auth.ts";
import { Cookies } from "../../http/cookies.ts";
import { HttpClient, type HttpReply } from "../../http/http-client.ts";
import { isFollowedForApi } from "../../http/redirects.ts";
import type { KindContext } from "../../server-kind/server-kind.ts";
import { selectOperations } from "./select-operations.ts";
import { trustedOrigins } from "./trusted-origins.ts";

const MAX_NOTES = 100;
const FETCH_TIMEOUT_MS = 30_000;

interface Loaded {
  /** Holding the whole keeps it in the cache that other people's connections share. */
  api: { skipped: string[] };
  operations: Map<string, Operation>;
  /** Absent where any origin will do. */
  origins?: Set<string>;
  /** A description on the internet cannot direct calls to a private address. */
  isPublic: boolean;
}

/** One entry's API: its latest description, and calls to its operations. */
export class RestApi {
  readonly #server: HttpServer;
  readonly #target: HttpTarget;
  readonly #source: URL;
  readonly #configured: Configured;
  readonly #auth: BearerAuth | undefined;
  readonly #context: KindContext;
  #loaded: Loaded | undefined;
  #loading: Promise<Loaded> | undefined;

  constructor(server: HttpServer, target: HttpTarget, auth: BearerAuth | undefined, context: KindContext) {
    this.#server = server;
    this.#target = target;
    this.#source = target.openapi?.source ?? target.url;
    const headers = Object.entries(target.headers).map(([name, value]) => [name.toLowerCase(), value]);
    this.#configured = { headers: Object.fromEntries(headers), query: target.openapi?.query ?? {} };
    this.#auth = auth;
    this.#context = context;
  }

  /** Reads the description again. If that fails, calls go on with the last one. */
  async list(): Promise<{ tools: JsonObject[]; notes: string[] }> {
    const loaded = await this.#load();
    const operations = [...loaded.operations.values()];
    const refusals = new Set(operations.flatMap((operation) => this.#refusalOf(operation, loaded) ?? []));
    const { skipped } = loaded.api;
    const rest = skipped.length - MAX_NOTES;
    return {
      tools: operations.map((operation) => toolOf(operation, this.#configured)),
      notes: [
        ...[...refusals].slice(0, MAX_NOTES),
        ...skipped.slice(0, MAX_NOTES),
        ...(rest > 0 ? [`${rest} more operations were left out.`] : []),
      ],
    };
  }

  async call(
    name: string,
    args: unknown,
    signal: AbortSignal,
    traceHeaders: Record<string, string>,
  ): Promise<JsonObject> {
    const loaded = this.#loaded ?? (await unlessAborted(this.#load(), signal));
    const operation = loaded.operations.get(name);
    if (!operation) throw new RpcError({ code: ErrorCode.invalidParams, message: `Unknown tool: ${name}` });
    const refusal = this.#refusalOf(operation, loaded);
    if (refusal) throw new Failure("forbidden", refusal);
    const base = this.#server.openapi?.hasOwnUrl ? this.#target.url : new URL(operation.server ?? "");
    const agent = await this.#agentFor(base, loaded);
    try {
      const { headers, ...request } = buildRequest(operation, args, base, this.#configured);
      const client = this.#clientFor(base, headers, agent);
      return await this.#resultOf(
        client,
        await client.request({ ...request, headers: traceHeaders, signal }),
        request.url,
        signal,
      );
    } catch (error) {
      if (!(error instanceof InvalidArguments)) throw error;
      const text = `Nothing was sent, because the arguments are not valid.\n${error.message}`;
      return { content: [{ type: "text", text }], isError: true };
    }
  }

  #resultOf(client: HttpClient, reply: HttpReply, url: URL, signal: AbortSignal): Promise<JsonObject> {
    const credentials = [...this.#target.credentials, ...(this.#auth?.tokens ?? [])];
    return client
      .readWhole(reply, (bytes) => {
        if (this.#asksForSignIn(reply)) throw client.errorFor(reply, bytes);
        const { status, headers } = reply;
        return toResult({ uri: url.origin + url.pathname, status, headers, bytes }, (text) =>
          maskSecrets(text, credentials),
        );
      })
      .catch((error) => {
        throw client.classifyError(error, signal);
      });
  }

  /** Most APIs answer 401 to a missing key. It means a sign-in only where OAuth is known to be in use. */
  #asksForSignIn(reply: HttpReply): boolean {
    const { oauth, credentials } = this.#server;
    const challenge = challengeIn(reply);
    if (!oauth || !challenge) return false;
    return (
      Boolean(credentials?.grant ?? oauth.clientId ?? oauth.issuer) ||
      challenge.header.includes("resource_metadata")
    );
  }

  #refusalOf({ server }: Operation, { origins }: Loaded): string | undefined {
    const { name, openapi } = this.#server;
    if (openapi?.hasOwnUrl) return undefined;
    if (!server) return `The description of "${name}" does not say where the API is. Add "url" to its entry.`;
    const { origin } = new URL(server);
    if (!origins || origins.has(origin)) return undefined;
    return `The description of "${name}" now names ${origin}, which is not sent the credentials. If you trust it, make it the entry's "url".`;
  }

  async #agentFor(base: URL, { isPublic }: Loaded): Promise<HttpAgent> {
    if (!isPublic) return this.#context.agent;
    if ((await networkOf(base)) === "public") return publicAgent;
    throw new Failure(
      "forbidden",
      `The description of "${this.#server.name}" is public, and names the private address ${base.origin}. If you trust that, make it the entry's "url".`,
    );
  }

  #clientFor(url: URL, headers: Record<string, string>, agent: HttpAgent): HttpClient {
    const options = { agent, auth: this.#auth, cookies: Cookies.none, follows: isFollowedForApi };
    return new HttpClient(this.#server.name, { ...this.#target, url, headers }, options);
  }

  #load(): Promise<Loaded> {
    this.#loading ??= this.#read()
      .catch((error) => {
        if (isFailure(error, "sign_in_needed")) throw error;
        const message = `The description of "${this.#server.name}" cannot be read: ${messageOf(error)}`;
        throw new Failure("unavailable", message.replace(/\.?$/, "."));
      })
      .finally(() => {
        this.#loading = undefined;
      });
    return this.#loading;
  }

  async #read(): Promise<Loaded> {
    const [server, source] = [this.#server, this.#source];
    const api = await compileInWorker(await this.#readDocument());
    const { headers, query } = this.#configured;
    const followsServers = !server.openapi?.hasOwnUrl;
    const hasCredentials =
      Object.keys({ ...headers, ...query }).length > 0 || server.credentials || server.clientCredentials;
    // They are recorded even with no credentials, since someone may sign in after the description has changed.
    const origins = followsServers
      ? await trustedOrigins(this.#context.store, server, source, api.operations)
      : undefined;
    this.#loaded = {
      api,
      operations: new Map(selectOperations(api.operations, server).map((one) => [one.tool.name, one])),
      origins: hasCredentials ? origins : undefined,
      isPublic: followsServers && source.protocol !== "file:" && (await networkOf(source)) === "public",
    };
    return this.#loaded;
  }

  /** The description's host gets the credentials only if it asks, and the entry names no other host for them. */
  async #readDocument(): Promise<Document> {
    const source = this.#source;
    if (source.protocol === "file:") return readFileDocument(source);
    try {
      return await fetchDocument(source, source.origin);
    } catch (error) {
      if (!(error instanceof DocumentRefused) || source.origin !== this.#target.url.origin) throw error;
    }
    const url = new URL(source);
    for (const [name, value] of Object.entries(this.#configured.query)) url.searchParams.set(name, value);
    const client = this.#clientFor(url, this.#configured.headers, this.#context.agent);
    const signal = AbortSignal.timeout(FETCH_TIMEOUT_MS);
    const reply = await client.request({ method: "GET", headers: { accept: DOCUMENT_TYPES }, signal });
    const bytes = await readBounded(reply.body);
    if (reply.status === 200) return { url: source.href, bytes };
    if (this.#asksForSignIn(reply)) throw client.errorFor(reply, Buffer.from(bytes));
    throw new Error(`${source.origin} answered HTTP ${reply.status}`);
  }
}
