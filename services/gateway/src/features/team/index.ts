import type { Dispatcher } from "@toolyard/dispatch";
import type { PersonalSecrets } from "../../core/identity/personal-secrets.ts";
import type { ProviderUsers } from "../../core/identity/provider-users.ts";
import type { Feature } from "../../inbound/feature.ts";
import { createRoutes } from "../../inbound/http/routes.ts";
import { type AccessRoutesDeps, accessRoutes } from "./access-routes.ts";
import { profileRoutes } from "./profile-routes.ts";
import { secretRoutes } from "./secret-routes.ts";
import { type TokenRoutesDeps, tokenRoutes } from "./token-routes.ts";
import { type UserRoutesDeps, userRoutes } from "./user-routes.ts";

interface TeamDeps extends TokenRoutesDeps, AccessRoutesDeps, UserRoutesDeps {
  secrets: PersonalSecrets;
  providerUsers?: ProviderUsers;
  dispatcher: Dispatcher;
}

/** The API for users, tokens, profiles and personal secrets. */
export function createTeam(deps: TeamDeps) {
  const { users, tokens, profiles, secrets, audit } = deps;
  users.disableListeners.push(({ id }) => deps.dispatcher.releasePerson(id));
  users.removalListeners.push(
    ({ id }) => tokens.revokeAllOf(id),
    ({ id }) => secrets.clear(id),
  );
  const api = createRoutes()
    .route("/", userRoutes(deps))
    .route("/", tokenRoutes(deps))
    .route("/", profileRoutes(profiles, deps.servers, audit))
    .route("/", accessRoutes(deps))
    .route("/", secretRoutes(secrets, audit));
  return { api, onListen: async () => deps.providerUsers?.applyNewRules() } satisfies Feature;
}
