import type { RequestListener } from "node:http";
import { Socket } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { Failure } from "@toolyard/base";
import type { Settings } from "@toolyard/config";
import { createHostCheck } from "@toolyard/http-server";
import { REQUEST_ID, requestIdIn } from "@toolyard/telemetry";
import { Hono } from "hono";
import { cors } from "hono/cors";
import type { ServerLoader } from "../core/servers/loading/server-loader.ts";
import { createApi } from "./api.ts";
import { type AuthMiddlewareDeps, authMiddleware } from "./auth/middleware.ts";
import { baseOf } from "./auth/pages.ts";
import { challengeOf, METADATA_PATH, resourceMetadata } from "./auth/resource-metadata.ts";
import { type SignInRoutesDeps, signInRoutes } from "./auth/sign-in-routes.ts";
import type { Feature } from "./feature.ts";
import type { AppEnv } from "./http/context.ts";
import { problemResponse, toProblem } from "./http/problems.ts";
import type { ServeMcp } from "./mcp/serve.ts";
import { type ProbeDeps, probeRoutes } from "./probes.ts";

interface HttpAppDeps extends ProbeDeps, AuthMiddlewareDeps, SignInRoutesDeps {
  version: string;
  settings: Settings;
  loader: ServerLoader;
  serveMcp: ServeMcp;
}

/** Lists every HTTP route in order. Each step applies to the routes that come after it. */
export function createHttpApp(deps: HttpAppDeps, features: readonly Feature[]): Hono<AppEnv> {
  const { settings, loader, serveMcp, log } = deps;
  const { serve } = settings;
  const checkHost = createHostCheck(
    serve.publicUrl ? [serve.publicUrl, ...serve.allowedHosts] : serve.allowedHosts,
  );
  const app = new Hono<AppEnv>({ strict: false });
  app.onError((error, c) => {
    const { requestId, baseUrl } = c.var;
    const hadToken = c.req.header("authorization") !== undefined;
    return problemResponse(
      toProblem(error, log, requestId),
      baseUrl && challengeOf(settings, baseUrl, c.req.path, hadToken),
    );
  });
  app.route("/", probeRoutes(deps));

  app.use((c, next) => {
    c.set("requestId", requestIdIn(c.req.header(REQUEST_ID)));
    c.env.outgoing?.setHeader(REQUEST_ID, c.get("requestId"));
    const host = c.req.header("host");
    checkHost(host, c.req.header("origin"));
    // Anyone can send a forwarding header, so none is read for this.
    if (c.env.incoming?.socket instanceof Socket) c.set("baseUrl", serve.publicUrl ?? `http://${host}`);
    return loader.catchingUp?.then(next) ?? next();
  });
  app.get(`${METADATA_PATH}/*`, cors(), (c) => c.json(resourceMetadata(settings, baseOf(c), c.req.path)));
  app.route("/", signInRoutes(deps));
  for (const { publicRoutes } of features) if (publicRoutes) app.route("/", publicRoutes);

  // Clients probe for metadata, and take a 401 here for a fault.
  app.get("/.well-known/*", () => {
    throw new Failure("not_found", "This gateway has no such metadata.");
  });

  app.use(authMiddleware(deps));
  app.all("/mcp", (c) => serveMcp(c, {}));
  app.all("/mcp/servers/:name", (c) => serveMcp(c, { onlyServer: c.req.param("name") }));
  app.all("/mcp/profiles/:name", (c) => serveMcp(c, { profile: c.req.param("name") }));
  // The console speaks MCP here, because /mcp does not take its cookie.
  app.post("/api/v1/servers/:name/mcp", (c) =>
    serveMcp(c, { onlyServer: c.req.param("name"), isConsole: c.var.hasCookie }),
  );
  for (const { routes } of features) if (routes) app.route("/", routes);
  app.route("/api/v1", createApi(features, deps.version));
  return app.notFound(() => {
    throw new Failure("not_found", "There is no such route. MCP is at /mcp, and the HTTP API at /api/v1.");
  });
}

export function requestListenerOf(app: Hono<AppEnv>): RequestListener {
  return getRequestListener((request, env) => {
    const response = app.fetch(request, env);
    if (env.incoming.method !== "HEAD") return response;
    // Hono answers HEAD with a copy of the response, which the adapter would send even if a route already has.
    return Promise.resolve(response).then((copy) =>
      env.outgoing.headersSent ? RESPONSE_ALREADY_SENT : copy,
    );
  });
}
