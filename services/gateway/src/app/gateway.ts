import { setMaxListeners } from "node:events";
import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { onAbort, pollWithin } from "@toolyard/base";
import type { Settings } from "@toolyard/config";
import { HttpListener, type UpgradeHandler } from "@toolyard/http-server";
import type { McpService } from "@toolyard/mcp";
import { traceContextIn } from "@toolyard/telemetry";
import { AsyncDisposableStack } from "@whatwg-node/disposablestack";
import type { StartUpTokens } from "../core/identity/start-up-tokens.ts";
import { mcpOrigin, type ReadHeader } from "../core/servers/views/origin.ts";
import type { Feature } from "../inbound/feature.ts";
import { createHttpApp } from "../inbound/http-app.ts";
import { type ServerStatus, serverStatusOf } from "../inbound/schemas/server-status.ts";
import { assemble } from "./assemble.ts";
import { type Core, openCore } from "./core.ts";
import { applySettings } from "./live-settings.ts";
import type { GatewayOptions } from "./options.ts";
import { openReadiness } from "./readiness.ts";

/** How long a shutdown waits for interrupted callers to be told so. */
const FINAL_REPLIES_MS = 1000;

export interface Gateway {
  tokens: StartUpTokens;
  /** Whether the bundled default server is served, because there is no servers file. */
  servesDefault: boolean;
  /** Rejects if the store turns out to belong to gateways with another key. */
  wrongKey: Promise<never>;
  /** Every HTTP route that it serves. */
  routes: ReadonlyArray<{ method: string; path: string }>;
  fetch(request: Request): Promise<Response>;
  /** The MCP service for a node: all servers, undeferred. `account` takes the place of a token's id. */
  service(header: ReadHeader, account: string): Promise<McpService>;
  /** Ends a conversation of that service. */
  release(affinity: string): Promise<void>;
  checkReady(): Promise<void>;
  /** Rejects, and changes nothing, if the new settings cannot be used. */
  applySettings(fresh: Settings): Promise<void>;
  /** Starts taking requests on the port, and running jobs. Resolves with the URL. */
  listen(): Promise<string>;
  /** Serves this process alone, with no port. Returns the function that opens a connection. */
  serveInProcess(): () => Duplex;
  /** The servers' states, once each has been tried or start-up has had its time. */
  started(): Promise<ServerStatus[]>;
  /** Waits for calls until the drain period ends or `hurry` aborts, and then stops everything. */
  close(hurry?: AbortSignal): Promise<void>;
}

/** Starts a gateway. If a step fails, the steps before it are undone in reverse. */
export async function openGateway(options: GatewayOptions): Promise<Gateway> {
  const cleanup = new AsyncDisposableStack();
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  try {
    return await start(options, stopping, cleanup);
  } catch (error) {
    stopping.abort();
    await cleanup.disposeAsync();
    throw error;
  }
}

async function start(
  options: GatewayOptions,
  stopping: AbortController,
  cleanup: AsyncDisposableStack,
): Promise<Gateway> {
  const core = await openCore(options, stopping.signal, cleanup);
  const { settings, authenticator, views, loader, running, rechecker } = core;
  const { features, serviceFor, serveMcp } = assemble(core);
  for (const feature of features) {
    await feature.start?.();
    cleanup.defer(() => feature.stop?.());
  }
  if (options.longLived && !options.isInsideNode)
    for (const [name, rules] of settings.profiles) await core.profiles.check(name, rules);

  // Connections close before the features stop, because those to reverse nodes run through a feature's tunnels.
  cleanup.defer(core.closeDispatcher);
  cleanup.defer(() => core.servers.stop());
  for (const feature of features) cleanup.defer(() => feature.onDrained?.());
  if (options.longLived) onAbort(stopping.signal, await loader.watch());
  await loader.load();
  const { started, checkReady } = await openReadiness(core);
  const { app, serveRequest } = createHttpApp(
    { ...core, version: options.identity.version, serveMcp, checkReady },
    features,
  );

  let listener: HttpListener | undefined;
  const isDrained = (): boolean =>
    (listener?.drain() ?? true) && running.count === 0 && !features.some((feature) => feature.isBusy?.());

  function startServing(opened: HttpListener): void {
    listener = opened;
    rechecker.start(() => afterAccessChange(core));
    cleanup.defer(() => rechecker.stop());
  }

  return {
    tokens: core.startUpTokens,
    servesDefault: loader.servesDefault,
    wrongKey: core.wrongKey ?? new Promise(() => {}),
    routes: app.routes,
    fetch: async (request) => app.fetch(request, {}),
    async service(header, account) {
      const principal = await authenticator.principalOf("client");
      principal.traceContext = traceContextIn({
        traceparent: header("traceparent"),
        tracestate: header("tracestate"),
      });
      const view = await views.open(principal, mcpOrigin(header, principal, account));
      return serviceFor({ principal, view, requestId: "", discoveryMode: "eager" });
    },
    release: (affinity) => core.conversations.tryToEnd(affinity),
    checkReady,
    async applySettings(fresh) {
      await applySettings(core, fresh);
      for (const feature of features) feature.onSettingsChange?.();
    },
    async listen() {
      const opening = new HttpListener(serveRequest, joinUpgrades(features));
      const url = await opening.listen(settings.serve.host, settings.serve.port);
      startServing(opening);
      for (const feature of features) await feature.onListen?.(url);
      return url;
    },
    serveInProcess() {
      const portless = new HttpListener(serveRequest);
      startServing(portless);
      return () => portless.connect();
    },
    async started() {
      await started;
      const view = await views.open(await authenticator.principalOf("admin"));
      await view.currentCatalog();
      return view.servers.map((server) => serverStatusOf(core, server, view));
    },
    async close(hurry) {
      listener?.drain();
      stopping.abort();
      core.endpoint.endStreams();
      await pollWithin(isDrained, settings.drainSeconds * 1000, hurry);
      running.interrupt();
      await pollWithin(isDrained, FINAL_REPLIES_MS);
      listener?.destroy();
      await cleanup.disposeAsync();
    },
  };
}

function joinUpgrades(features: readonly Feature[]): UpgradeHandler {
  const handlerOf = (request: IncomingMessage): UpgradeHandler | undefined =>
    features.find(({ upgrades }) => upgrades?.wants(request))?.upgrades;
  return {
    wants: (request) => handlerOf(request) !== undefined,
    serve: (request, socket, head) => handlerOf(request)?.serve(request, socket, head),
  };
}

/** Drops the servers of revoked credentials, and checks whether servers now need a sandbox. */
async function afterAccessChange({ views, sandboxRequirement, authenticator }: Core): Promise<void> {
  await views.sweep();
  await sandboxRequirement?.update(authenticator.hasOtherUsers);
}
