import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Variables } from "@toolyard/config";
import type { Dispatcher, DispatcherOptions } from "@toolyard/dispatch";
import { McpEndpoint } from "@toolyard/mcp/endpoint";
import { Refresher } from "@toolyard/oauth-client";
import { createMessageBus, reportTo, StorageQuota } from "@toolyard/store";
import { SandboxPolicy } from "@toolyard/upstream";
import { createCallMetrics } from "../core/calls/call-metrics.ts";
import { LocalTools } from "../core/calls/local-tools.ts";
import { RateLimiter } from "../core/calls/rate-limiter.ts";
import { RefusalLimiter } from "../core/calls/refusal-limiter.ts";
import { ResourceLinks } from "../core/calls/resource-links.ts";
import { RunningCalls } from "../core/calls/running-calls.ts";
import { StoreGuard } from "../core/calls/store-guard.ts";
import { LiveUpdates } from "../core/identity/live-updates.ts";
import { openIdentity } from "../core/identity/open.ts";
import { openServers } from "../core/servers/open.ts";
import { createBrowserSessions } from "../inbound/auth/browser-sessions.ts";
import { createClientReader } from "../inbound/http/client.ts";
import { openBackend } from "./backend.ts";
import type { GatewayOptions } from "./options.ts";

/** Everything that features are made from. Only `app/` knows this type, and each feature declares the few fields it takes. */
export type Core = Awaited<ReturnType<typeof openCore>>;

/** Builds the store and the core, from the bottom up. What must be closed is added to `cleanup` as it is opened. */
export async function openCore(
  options: GatewayOptions,
  stopping: AbortSignal,
  cleanup: AsyncDisposableStack,
) {
  const { settings, dataDir, serversFile, env, longLived, log, metrics, tracer } = options;
  const variables: Variables = { env, cwd: options.cwd, workspace: join(dataDir, "workspace") };
  const { workspace } = variables;
  mkdirSync(workspace, { recursive: true, mode: 0o700 });
  const onError = reportTo(log);
  const { store, sealer, openDispatcher, wrongKey } = await openBackend(options, onError, cleanup);
  const quota = new StorageQuota(store, settings.storageQuotaMebibytes);
  const runtime = { store, quota, sealer, settings, env, variables, stopping, longLived, log, metrics };

  const identity = await openIdentity({ ...runtime, suppliedTokens: options.tokens });
  const updates = new LiveUpdates(store);
  identity.audit.onRecord = (account, event) => updates.announceAudited(account, event);
  const refresher = new Refresher(store, identity.grants, variables, metrics);
  cleanup.defer(() => refresher.settled());

  const messageBus = createMessageBus(store, sealer, { payloadPrefix: "parcel:", onError });
  const endpoint: McpEndpoint = await McpEndpoint.open({
    store,
    quota,
    sealer,
    log,
    identity: options.identity,
    bus: messageBus,
    sessionIdleMs: settings.sessionTimeoutSeconds * 1000,
    onSessionEnd: (affinity) => servers.conversations.tryToEnd(affinity),
  });
  cleanup.defer(() => endpoint.close());

  const running = new RunningCalls();
  const sandbox = new SandboxPolicy({ ...options.ownPaths, dataDir, workspace, env, isWorker: false });
  sandbox.hasOtherUsers = await identity.authenticator.hasOtherUsers();
  // Workers may send events before the servers exist. Those are dropped, since discovery follows.
  let onEvent: DispatcherOptions["onEvent"] = () => undefined;
  const dispatcher: Dispatcher = await openDispatcher({
    store,
    variables,
    stopping,
    longLived,
    log,
    metrics,
    tracer,
    identity: options.identity,
    dataDir,
    sandbox,
    gatewayBus: messageBus,
    authoriser: refresher,
    maxSessionMebibytes: settings.maxSessionMebibytes,
    logCalls: settings.logErrors,
    startTimeoutMs: settings.discoveryTimeoutSeconds * 1000,
    trackForwardedCall: (call) => running.add(call),
    dialNode: (hostname) => servers.loader.dialNode(hostname),
    onEvent: (event) => onEvent(event),
  });
  let closing: Promise<void> | undefined;
  const closeDispatcher = (): Promise<void> => (closing ??= dispatcher.close());
  cleanup.defer(closeDispatcher);

  const hasReplicas = options.redis !== undefined;
  const servers = await openServers({
    ...runtime,
    ...identity,
    dispatcher,
    sandbox,
    serversFile,
    hasReplicas,
  });
  onEvent = (event) => {
    if (event.type === "conversation_offer") return servers.conversations.saveManifest(event);
    if (event.type === "lists_changed") servers.servers.listsChanged(event.server, event.holder);
    else if (event.type === "workers_changed") servers.servers.workersChanged(event.joined);
    else endpoint.logToSession(event.affinity, event.notification).catch(onError);
    return undefined;
  };

  const rateLimiter = new RateLimiter(store);
  return {
    ...runtime,
    ...identity,
    ...servers,
    tracer,
    dispatcher,
    closeDispatcher,
    wrongKey,
    sandbox,
    endpoint,
    updates,
    running,
    links: new ResourceLinks(store, quota),
    localTools: new LocalTools(),
    rateLimiter,
    refusals: new RefusalLimiter(identity.audit),
    storeGuard: new StoreGuard(store, rateLimiter),
    callMetrics: createCallMetrics(metrics),
    sessions: createBrowserSessions(store, identity.authenticator, identity.startUpTokens),
    addClient: createClientReader(settings.trustedProxies),
    isInsideNode: options.isInsideNode,
    advertiseUrl: options.advertiseUrl,
    auditUrl: options.isInsideNode ? undefined : options.auditUrl,
    // Embedded processes that share a data directory may each have a servers file of their own.
    serverSetId: hasReplicas ? "" : serversFile,
  };
}
