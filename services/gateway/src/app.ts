import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { Failure } from "@toolyard/base";
import { DISCOVERY_MODES, type DiscoveryMode } from "@toolyard/config";
import type { CheckHost } from "@toolyard/http-server";
import type { Endpoint } from "@toolyard/mcp";
import { type Metrics, REQUEST_ID, requestIdIn } from "@toolyard/telemetry";
import { type Context, Hono, type MiddlewareHandler } from "hono";
import { requireScope } from "./access/principal.ts";
import { challengeOf, METADATA_PATH, resourceMetadata } from "./access/resource-metadata.ts";
import type { Api } from "./api/api.ts";
import { type AppEnv, viewOf } from "./api/context.ts";
import { problemResponse, toProblem } from "./api/problems.ts";
import { CALLBACK_PATH } from "./api/sign-ins.ts";
import { mcpOrigin } from "./conversations/origin.ts";
import { createService } from "./mcp/service.ts";
import { type Mounts, nodeIn } from "./nodes/mount.ts";
import type { Parts } from "./parts.ts";
import type { Route } from "./servers/view.ts";

export interface Doors {
  parts: Parts;
  endpoint: Endpoint;
  api: Api;
  pages: Hono<AppEnv>;
  console: Hono<AppEnv>;
  mounts: Mounts;
  metrics: Metrics;
  checkHost: CheckHost;
  authenticate: MiddlewareHandler<AppEnv>;
  /** Gives a promise while the servers are being brought up to date with another replica's edit. */
  catchingUp(): Promise<void> | undefined;
  /** Rejects with the reason while the gateway should be sent no traffic. */
  checkReady(): Promise<void>;
}

/** Every route. Past the probes and metrics, each needs a known Host; and past those for signing in, a known caller. */
export function createApp({
  parts,
  endpoint,
  api,
  pages,
  console,
  mounts,
  metrics,
  checkHost,
  authenticate,
  catchingUp,
  checkReady,
}: Doors): Hono<AppEnv> {
  const { views, settings, log } = parts;
  const { oidc, serve } = settings;

  async function serveMcp(c: Context<AppEnv>, route: Route): Promise<Response> {
    const { incoming, outgoing } = c.env;
    if (!incoming || !outgoing) throw new Failure("not_found", "MCP is served on a port only.");
    requireScope(c.get("principal"), "call");
    const service = createService(parts, c.get("principal"), await viewOf(c, views, route, mcpOrigin), {
      requestId: c.get("requestId"),
      mode: discoveryModeOf(c),
    });
    await endpoint.serve(incoming, outgoing, service);
    return RESPONSE_ALREADY_SENT;
  }

  function refuse(error: unknown, c: Context<AppEnv>): Response {
    const hadToken = c.req.header("authorization") !== undefined;
    const { requestId, baseUrl } = c.var;
    return problemResponse(
      toProblem(error, log, requestId),
      oidc && baseUrl && challengeOf(oidc, baseUrl, hadToken),
    );
  }

  return (
    new Hono<AppEnv>({ strict: false })
      .onError(refuse)
      .get("/healthz", (c) => c.json({ status: "ok" }))
      .get("/readyz", async (c) => {
        await checkReady();
        return c.json({ status: "ready" });
      })
      .get("/metrics", async (c) => {
        const principal = await parts.team.identities.authenticate(c.req.header("authorization"));
        const seesAll = principal.profiles.every(
          ({ allow, deny }) => allow.includes("*") && deny.length === 0,
        );
        // They name every server.
        if (!seesAll) requireScope(principal, "admin");
        return c.body(await metrics.text(), 200, { "content-type": metrics.contentType });
      })
      .use((c, next) => {
        c.set("requestId", requestIdIn(c.req.header(REQUEST_ID)));
        c.env.outgoing?.setHeader(REQUEST_ID, c.get("requestId"));
        const host = c.req.header("host");
        checkHost(host, c.req.header("origin"));
        // Anyone can send a forwarding header, so none is read.
        if (c.env.incoming) c.set("baseUrl", serve.publicUrl ?? `http://${host}`);
        return catchingUp()?.then(next) ?? next();
      })
      .get(`${METADATA_PATH}/*`, (c) => {
        if (!oidc)
          throw new Failure("not_found", "This gateway has no identity provider. It takes its own tokens.");
        return c.json(resourceMetadata(oidc, c.get("baseUrl")));
      })
      .route("/", pages)
      .route("/", console)
      .get("/tunnel/:id", () => {
        throw new Failure("invalid", "A tunnel is a WebSocket. Let the proxy before the hub pass those on.");
      })
      .get(
        `/node/:id${CALLBACK_PATH}`,
        async (c, next) => (await mounts.callBack(c, c.req.param("id"))) ?? next(),
      )
      .use(authenticate)
      .all("/mcp", (c) => serveMcp(c, {}))
      .all("/mcp/servers/:name", (c) => serveMcp(c, { only: c.req.param("name") }))
      .all("/mcp/profiles/:name", (c) => serveMcp(c, { profile: c.req.param("name") }))
      .all("/node/:id/mcp", async (c) => {
        const { id } = nodeIn(await views.open(c.get("principal")), c.req.param("id"));
        return serveMcp(c, { only: id });
      })
      .all("/node/:id/*", (c) => mounts.serve(c, c.req.param("id")))
      // For the console, whose cookie /mcp does not take.
      .post("/api/v1/servers/:name/mcp", (c) => serveMcp(c, { only: c.req.param("name") }))
      .route("/api/v1", api)
      .notFound(() => {
        throw new Failure(
          "not_found",
          "There is no such route. MCP is at /mcp, and the HTTP API at /api/v1.",
        );
      })
  );
}

function discoveryModeOf(c: Context<AppEnv>): DiscoveryMode | undefined {
  const asked = c.req.query("discovery");
  const mode = DISCOVERY_MODES.find((known) => known === asked);
  if (mode === asked) return mode;
  throw new Failure("invalid", `?discovery= takes one of ${DISCOVERY_MODES.join(", ")}.`);
}
