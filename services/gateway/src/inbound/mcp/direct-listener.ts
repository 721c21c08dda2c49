import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { getRequestListener } from "@hono/node-server";
import type { RouteOptions } from "../../core/servers/views/view.ts";
import { type AdmissionDeps, admit } from "../auth/admission.ts";
import type { RequestContext, Variables } from "../http/context.ts";
import type { FirstChecks } from "../http/first-checks.ts";
import type { ServeMcp } from "./serve.ts";

/** These paths need no decoding, and have no query. */
const PLAIN_PATH = /^\/mcp(?:\/servers\/([\w-]+)|\/profiles\/([\w-]+))?$/;
/** A larger body that is refused unread needs the clean-up that Hono's adapter does. */
const MAX_BODY_BYTES = 64 * 1024;

interface DirectListenerDeps extends AdmissionDeps {
  firstChecks: FirstChecks;
  serveMcp: ServeMcp;
  refusalOf(c: RequestContext, path: string, error: unknown): Response;
}

/**
 * Serves an ordinary MCP message with the steps that the HTTP app would take, but without its router and its
 * `Request` and `Response` objects. Every other request goes to `others`.
 */
export function directMcpListener(deps: DirectListenerDeps, others: RequestListener): RequestListener {
  async function serve(c: DirectContext, route: RouteOptions): Promise<void> {
    let onEnd: (() => void) | undefined;
    try {
      const catchingUp = deps.firstChecks(c);
      if (catchingUp) await catchingUp;
      onEnd = admit(deps, c, await deps.authenticator.authenticate(c.header("authorization")));
      await deps.serveMcp(c, route);
    } catch (error) {
      const { incoming, outgoing } = c.env;
      await getRequestListener(() => deps.refusalOf(c, incoming.url ?? "", error))(incoming, outgoing);
    } finally {
      onEnd?.();
    }
  }

  return (incoming, outgoing) => {
    const path = incoming.method === "POST" && PLAIN_PATH.exec(incoming.url ?? "");
    if (!path || !hasPlainHeaders(incoming)) return others(incoming, outgoing);
    return serve(new DirectContext(incoming, outgoing), { onlyServer: path[1], profile: path[2] });
  };
}

/** Of a repeated `Host` or `Authorization`, Node keeps only the first, whereas Hono sees both and refuses them. */
function hasPlainHeaders({ headers, rawHeaders }: IncomingMessage): boolean {
  return (
    Number(headers["content-length"]) <= MAX_BODY_BYTES &&
    Object.keys(headers).length * 2 === rawHeaders.length
  );
}

class DirectContext implements RequestContext {
  readonly env: { incoming: IncomingMessage; outgoing: ServerResponse };
  readonly req = this;
  readonly method = "POST";
  readonly #variables: Partial<Variables> = {};

  constructor(incoming: IncomingMessage, outgoing: ServerResponse) {
    this.env = { incoming, outgoing };
  }

  header(name: string): string | undefined {
    return this.env.incoming.headers[name]?.toString();
  }

  query(): undefined {}

  get<Key extends keyof Variables>(key: Key): Variables[Key] {
    // As with Hono's context, a step reads only what an earlier step has set.
    return this.#variables[key] as Variables[Key];
  }

  set<Key extends keyof Variables>(key: Key, value: Variables[Key]): void {
    this.#variables[key] = value;
  }
}
