import type { Dispatcher } from "@toolyard/dispatch";
import { Hono } from "hono";
import type { ProviderUsers } from "../../core/identity/provider-users.ts";
import type { Feature } from "../../inbound/feature.ts";
import type { AppEnv } from "../../inbound/http/context.ts";
import { createRoutes } from "../../inbound/http/routes.ts";
import { type AccessRoutesDeps, accessRoutes } from "./access-routes.ts";
import { createFirstSteps, type FirstStepsDeps } from "./first-steps.ts";
import { createInvitations, type InvitationsDeps } from "./invitations.ts";
import { profileRoutes } from "./profile-routes.ts";
import { type SecretPageDeps, secretPage } from "./secret-page.ts";
import { secretRoutes } from "./secret-routes.ts";
import { type TokenRoutesDeps, tokenRoutes } from "./token-routes.ts";
import { type UserRoutesDeps, userRoutes } from "./user-routes.ts";

interface TeamDeps
  extends TokenRoutesDeps,
    AccessRoutesDeps,
    UserRoutesDeps,
    InvitationsDeps,
    FirstStepsDeps,
    SecretPageDeps {
  providerUsers?: ProviderUsers;
  dispatcher: Dispatcher;
}

/** The API and the pages for users, invitations, tokens, profiles and personal secrets. */
export function createTeam(deps: TeamDeps) {
  const { users, tokens, profiles, secrets, audit } = deps;
  users.disableListeners.push(({ id }) => deps.dispatcher.releasePerson(id));
  users.removalListeners.push(
    ({ id }) => tokens.revokeAllOf(id),
    ({ id }) => secrets.clear(id),
    ({ id }) => deps.dispatcher.removePerson(id),
  );
  const invitations = createInvitations(deps);
  const firstSteps = createFirstSteps(deps, invitations.isPendingFor);
  const publicRoutes = new Hono<AppEnv>().route("/", invitations.pages).route("/", secretPage(deps));
  const api = createRoutes()
    .route("/", userRoutes(deps))
    .route("/", invitations.api)
    .route("/", firstSteps.api)
    .route("/", tokenRoutes(deps))
    .route("/", profileRoutes(profiles, deps.servers, audit))
    .route("/", accessRoutes(deps))
    .route("/", secretRoutes(secrets, audit));
  return {
    api,
    publicRoutes,
    extendMcp: firstSteps.extendMcp,
    onListen: async () => deps.providerUsers?.applyNewRules(),
  } satisfies Feature;
}
