import type { Env, Settings } from "@toolyard/config";
import type { Sealer, StorageQuota, Store } from "@toolyard/store";
import type { Logger, Metrics } from "@toolyard/telemetry";
import type { Audit } from "../../core/identity/audit.ts";
import type { Authenticator } from "../../core/identity/authenticator.ts";
import type { Profiles } from "../../core/identity/profiles.ts";
import type { Users } from "../../core/identity/users.ts";
import type { ServerLoader } from "../../core/servers/loading/server-loader.ts";
import type { Servers } from "../../core/servers/state/servers.ts";
import type { Feature } from "../../inbound/feature.ts";
import { moveApprovalsFromFormat1 } from "./format-1.ts";
import { createGuardianReviews } from "./guardian-reviews.ts";
import { holdResult } from "./hold-result.ts";
import { ApprovalInbox } from "./inbox.ts";
import { createApprovalListener } from "./listener.ts";
import { approvalRoutes } from "./routes.ts";
import { obtainApproval } from "./stage.ts";
import { createStandingApprovals } from "./standing-approvals.ts";
import { standingRoutes } from "./standing-routes.ts";
import { createWebhook } from "./webhook.ts";

interface ApprovalsDeps {
  store: Store;
  sealer: Sealer;
  quota: StorageQuota;
  settings: Settings;
  env: Env;
  profiles: Profiles;
  users: Users;
  servers: Servers;
  loader: ServerLoader;
  authenticator: Authenticator;
  audit: Audit;
  stopping: AbortSignal;
  longLived: boolean;
  isInsideNode?: boolean;
  log: Logger;
  metrics: Metrics;
}

/** Has a person or the guardian decide on calls that need approval. */
export function createApprovals(deps: ApprovalsDeps) {
  const { settings, env, servers, loader, audit, stopping, isInsideNode, log, metrics } = deps;
  // A caller chooses the Host header, so a link that others will open is never made from it.
  let baseUrl = settings.serve.publicUrl;
  const webhook =
    settings.approvals.webhook && createWebhook(settings.approvals.webhook, env, log, () => baseUrl);
  const inbox = new ApprovalInbox(
    deps.store,
    deps.sealer,
    deps.quota,
    createApprovalListener(audit, webhook, metrics),
  );
  const standing = createStandingApprovals(deps);
  deps.users.removalListeners.push(({ id }) => standing.revokeAllOf(id));
  const reviews = createGuardianReviews(settings, env, log, metrics);
  deps.profiles.checks.push((name, rules) => reviews.checkProfile(name, rules));
  if (!isInsideNode)
    metrics.observe("approvals_pending", "Calls that wait for a person, on all gateways.", [], () =>
      inbox.countPending(),
    );

  const asking = { inbox, standing, reviews, audit, settings, stopping };
  const feature = {
    api: approvalRoutes({ inbox, standing, servers, loader }).route("/", standingRoutes(standing)),
    stages: { obtainApproval: obtainApproval(asking) },
    async start() {
      await moveApprovalsFromFormat1(deps.store, deps.sealer);
      await inbox.changes.listen();
      if (deps.longLived && !isInsideNode) webhook?.target();
    },
    async onListen(url) {
      baseUrl ??= url;
    },
    stop: async () => webhook?.close(),
  } satisfies Feature;
  return { ...feature, inbox, holdResult: holdResult.bind(undefined, asking) };
}
