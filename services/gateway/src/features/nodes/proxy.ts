import { PassThrough } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { HttpBindings } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { Failure, messageOf } from "@toolyard/base";
import { allowsWhole } from "@toolyard/catalog";
import { ConnectError, type Dial, HttpAgent } from "@toolyard/http-client";
import { REQUEST_ID } from "@toolyard/telemetry";
import type { Context } from "hono";
import { failed, outcomeName } from "../../core/calls/outcome.ts";
import type { RefusalLimiter } from "../../core/calls/refusal-limiter.ts";
import type { StoreGuard } from "../../core/calls/store-guard.ts";
import type { Audit } from "../../core/identity/audit.ts";
import { actsAsPerson, type Principal } from "../../core/identity/principal.ts";
import type { Node } from "../../core/servers/state/node.ts";
import type { Servers } from "../../core/servers/state/servers.ts";
import type { View } from "../../core/servers/views/view.ts";
import type { Views } from "../../core/servers/views/views.ts";
import { type AppEnv, viewOf } from "../../inbound/http/context.ts";
import { baseUrlOf, lastSeenMessage, mayManage } from "./node.ts";
import type { OwnerCheck } from "./owner-check.ts";
import { headersForCaller, headersForNode, pathUnderNode } from "./proxy-rules.ts";

const PROBES = ["/healthz", "/readyz"];
const MAX_CALLBACKS = 32;
const CALLBACK_MS = 60_000;
const MAX_SUBJECT_LENGTH = 500;

export interface NodeProxyDeps {
  refusals: RefusalLimiter;
  storeGuard: StoreGuard;
  servers: Servers;
  views: Views;
  audit: Audit;
}

/** Forwards the routes under /node/<id> to the node, unchanged. */
export class NodeProxy {
  readonly #deps: NodeProxyDeps;
  readonly #direct = new HttpAgent();
  readonly #reverse: HttpAgent;
  readonly #checkOwner: OwnerCheck;
  #callbacks = 0;

  constructor(deps: NodeProxyDeps, dialNode: Dial, checkOwner: OwnerCheck) {
    this.#deps = deps;
    this.#checkOwner = checkOwner;
    this.#reverse = new HttpAgent({ dial: dialNode });
  }

  async serve(c: Context<AppEnv>, id: string): Promise<Response> {
    const { views, audit, refusals, storeGuard } = this.#deps;
    const { principal } = c.var;
    const { path } = pathUnderNode(socketOf(c).incoming.url ?? "", id);
    const started = performance.now();
    const subject = `${c.req.method} ${path}`.slice(0, MAX_SUBJECT_LENGTH);
    const event = { action: "node.request", requestId: c.var.requestId, server: id, subject };
    let endJournal: (() => void) | undefined;
    const record = (outcome: string, status?: number): void => {
      audit.record(principal, {
        ...event,
        outcome,
        ms: Math.round(performance.now() - started),
        details: status === undefined ? undefined : { status },
      });
      endJournal?.();
    };

    const view = await viewOf(c, views);
    const node = requireNode(view, id);
    const isAllowed = (): boolean =>
      view.find(id)?.entry.node?.key === node.key &&
      ((c.req.method === "GET" && PROBES.includes(path)) || hasFullAccess(node, principal, view));
    const stopWatching = view.watch(() => isAllowed() || c.env.outgoing?.destroy());
    try {
      if (!isAllowed()) {
        const who =
          "its owner or an admin, with the approve scope and no profile that limits their use of it";
        throw new Failure(
          "forbidden",
          `Node "${id}" has its tools at /node/${id}/mcp. Its other routes are for ${who}.`,
        );
      }
      await this.#checkOwner(node);
      await storeGuard.admit(principal);
      endJournal = await audit.begin(principal, event);
      return await this.#forward(c, node, { token: node.token, onAnswer: (status) => record("ok", status) });
    } catch (error) {
      if (endJournal || refusals.mayLog(principal)) record(outcomeName(failed(error)));
      throw error;
    } finally {
      stopWatching();
    }
  }

  /**
   * Forwards an OAuth callback to a mounted gateway, which checks its `state`. Anyone may send one, so it
   * goes without the node's token. Resolves with nothing if the node cannot be such a gateway.
   */
  async forwardOAuthCallback(c: Context<AppEnv>, id: string): Promise<Response | undefined> {
    const { node } = this.#deps.servers.find(id)?.entry ?? {};
    if (!node?.token || c.req.method !== "GET" || !c.req.query("state")) return undefined;
    await this.#checkOwner(node);
    if (this.#callbacks >= MAX_CALLBACKS) {
      throw new Failure(
        "overloaded",
        `The limit of ${MAX_CALLBACKS} sign-ins being finished at once is reached.`,
      );
    }
    this.#callbacks++;
    const timer = setTimeout(() => c.env.outgoing?.destroy(), CALLBACK_MS);
    return this.#forward(c, node, {}).finally(() => {
      clearTimeout(timer);
      this.#callbacks--;
    });
  }

  async close(): Promise<void> {
    await Promise.all([this.#direct.destroy(), this.#reverse.destroy()]);
  }

  async #forward(
    c: Context<AppEnv>,
    node: Node,
    { token, onAnswer }: { token?: string; onAnswer?(status: number): void },
  ): Promise<Response> {
    const { incoming, outgoing } = socketOf(c);
    const { path, query } = pathUnderNode(incoming.url ?? "", node.id);
    const base = baseUrlOf(node);
    const { origin, pathname } = new URL(base);
    const agent = node.url === undefined ? this.#reverse : this.#direct;
    const disconnect = new AbortController();
    outgoing.on("close", () => disconnect.abort());
    if (outgoing.destroyed) disconnect.abort();
    const hasBody = "content-length" in incoming.headers || "transfer-encoding" in incoming.headers;
    const target = { origin, pathname: pathname.replace(/\/$/, "") + path, search: query };
    const request = {
      method: c.req.method,
      headers: {
        ...headersForNode(incoming.headers),
        [REQUEST_ID]: c.var.requestId,
        ...(token && { authorization: `Bearer ${token}` }),
      },
      // Undici destroys a body that it cannot send, which would take our answer's socket with it.
      body: hasBody ? incoming.pipe(new PassThrough()) : undefined,
      signal: disconnect.signal,
    };
    const { statusCode, headers, body } = await agent.request(target, request).catch((error) => {
      if (disconnect.signal.aborted) throw new Failure("cancelled", "The client left.");
      throw error instanceof Failure ? error : this.#explain(error, node);
    });
    onAnswer?.(statusCode);
    const urls = { asked: base + path, base, mount: `${c.var.baseUrl}/node/${node.id}` };
    outgoing.writeHead(statusCode, headersForCaller(headers, urls)).flushHeaders();
    // An error here means that one side disconnected, which has closed the other too.
    await pipeline(body, outgoing).catch(() => {});
    return RESPONSE_ALREADY_SENT;
  }

  #explain(error: Error, { id }: Node): Failure {
    if (!(error instanceof ConnectError)) {
      return new Failure("outcome_unknown", `Node "${id}" did not answer: ${messageOf(error)}.`);
    }
    const seenAt = this.#deps.servers.find(id)?.tracker?.seenAt;
    return new Failure("unavailable", `Node "${id}" is offline. ${lastSeenMessage(seenAt)}`);
  }
}

/** A node that the caller may not use is refused as one that does not exist. */
export function requireNode(view: View, id: string): Node {
  const { node, config } = view.find(id)?.entry ?? {};
  if (node && config) return node;
  throw new Failure("not_found", `There is no node "${id}".`);
}

/** Forwarded routes bypass the pipeline, so they are only for callers whom it would refuse nothing. */
function hasFullAccess(node: Node, principal: Principal, view: View): boolean {
  return (
    actsAsPerson(principal) &&
    principal.scopes.includes("call") &&
    mayManage(node, principal) &&
    (view.profilesFor(node.id)?.every((rules) => allowsWhole(rules, view.namesOf(node.id))) ?? false)
  );
}

function socketOf({ env: { incoming, outgoing } }: Context<AppEnv>): HttpBindings {
  if (incoming && outgoing) return { incoming, outgoing };
  throw new Failure("not_found", "A node's routes are served on a port only.");
}
