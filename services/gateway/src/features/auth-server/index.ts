import type { Sealer } from "@toolyard/store";
import { Hono } from "hono";
import { cors } from "hono/cors";
import { asPage, baseOf, createPageRoutes } from "../../inbound/auth/pages.ts";
import type { Feature } from "../../inbound/feature.ts";
import type { AppEnv } from "../../inbound/http/context.ts";
import type { Records } from "./adapter.ts";
import { createArtifacts } from "./artifacts.ts";
import { type ConnectionsDeps, createConnections } from "./connections.ts";
import { openIdFields, PATHS, serverMetadata } from "./metadata.ts";
import { createRegistrations } from "./registrations.ts";
import type { Server, ServerDeps } from "./server.ts";

type AuthServerDeps = Omit<ServerDeps, keyof Records> & ConnectionsDeps & { sealer: Sealer };

/** Makes the gateway the OAuth authorisation server of its own clients. */
export function createAuthServer(deps: AuthServerDeps): Feature {
  const { store, sealer, settings, authenticator, log } = deps;
  if (settings.authorizationServer !== "toolyard") return {};
  const artifacts = createArtifacts(store);
  const connections = createConnections(deps, artifacts);
  authenticator.acceptAccessTokens(connections.findByAccessToken);

  let loading: Promise<Server> | undefined;
  function server(): Promise<Server> {
    loading ??= import("./server.ts").then(({ createServer }) =>
      createServer({ ...deps, artifacts, connections, registrations: createRegistrations(store, sealer) }),
    );
    return loading;
  }

  const pages = createPageRoutes(log)
    .on(["GET", "POST"], PATHS.authorization, asPage, async (c) => (await server()).authorize(c))
    .on(["GET", "POST"], PATHS.code_verification, asPage, async (c) => (await server()).verifyDevice(c));
  const publicRoutes = new Hono<AppEnv>()
    .get("/.well-known/oauth-authorization-server/*", cors(), (c) =>
      c.json(serverMetadata(baseOf(c), settings.takesMetadataDocuments)),
    )
    // Under a path prefix, this is the only place within the prefix where clients look.
    .get("/.well-known/openid-configuration", cors(), (c) =>
      c.json({ ...serverMetadata(baseOf(c), settings.takesMetadataDocuments), ...openIdFields(baseOf(c)) }),
    )
    .get("/oauth/jwks", (c) => c.json({ keys: [] }))
    .route("/", pages);
  for (const path of [PATHS.registration, PATHS.device_authorization, PATHS.token, PATHS.revocation])
    publicRoutes.options(path, cors()).post(path, async (c) => (await server()).serveClient(c));
  return { publicRoutes };
}
