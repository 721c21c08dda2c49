import { join } from "node:path";
import { pollWithin } from "@toolyard/base";
import { ConfigError, keysIn } from "@toolyard/config";
import { Approvals, type Approver, type AskPerson, DecisionLog, Guardian } from "@toolyard/guardian";
import { HttpListener, loadToken, type StartUpToken } from "@toolyard/http-server";
import type { Implementation } from "@toolyard/mcp";
import { McpEndpoint } from "@toolyard/mcp/endpoint";
import { createMessageBus, openLocalStore, reportTo, StorageQuota } from "@toolyard/store";
import type { Logger, Metrics, Tracer } from "@toolyard/telemetry";
import type { Dialler } from "@toolyard/tunnel";
import { SandboxPolicy, Supervisor, Upstreams } from "@toolyard/upstream";
import { Ripgrep } from "./files/ripgrep.ts";
import { Files } from "./files/text-file.ts";
import { tokenAuth } from "./http/auth.ts";
import { createRoutes } from "./http/routes.ts";
import { connectToHub, type HubAddress } from "./hub-connection.ts";
import { Grants } from "./permissions/grants.ts";
import { type RuleOptions, type Rules, resolveRules } from "./permissions/rules.ts";
import { NodeService, type OpenLocalServers } from "./service.ts";
import { shellEnvironment } from "./shell/environment.ts";
import { prepareMasks } from "./shell/sandbox.ts";
import { Shell } from "./shell/shell.ts";
import type { ToolDependencies } from "./toolkit/tool.ts";
import { createTools, type ToolName } from "./tools/tools.ts";

/** How long interrupted commands get to stop, and their callers to be told. */
const INTERRUPT_GRACE_MS = 4000;

export interface NodeOptions extends Pick<ToolDependencies, "settings" | "env" | "editFormat"> {
  tools: ToolName[];
  identity: Implementation;
  host: string;
  allowedHosts: string[];
  token?: string;
  /** With `address`, the node dials the hub. Without it, the hub dials the node's port. */
  hub?: { token: string; address?: HubAddress };
  localServers?: OpenLocalServers;
  onSessionEnd?(affinity: string): unknown;
  rules: RuleOptions;
  approval: Approver["mode"];
  /** Absent when there is nobody to ask. */
  askPerson?: AskPerson;
  sandbox?: { hasNetwork: boolean };
  dataDir: string;
  secretKey?: string;
  cwd: string;
  log: Logger;
  metrics: Metrics;
  tracer?: Tracer;
}

export interface ToolNode {
  token: StartUpToken;
  toolNames: string[];
  /** Sentences that say what data leaves this machine, and for where. */
  disclosures: string[];
  rules: Rules;
  approver: Approver;
  /** Starts taking requests on the port. Resolves with the URL. */
  listen(port: number): Promise<string>;
  /**
   * Dials the hub, if the node has its address. Rejects if the hub refuses the node, and otherwise runs until
   * `close`.
   */
  dial(): Promise<void>;
  /** Rejects while a reverse node has no tunnel. */
  checkReady(): Promise<void>;
  /** Waits for running calls until the drain period ends or `hurry` aborts, and then stops every child process. */
  close(hurry: AbortSignal): Promise<void>;
}

export async function openNode(options: NodeOptions): Promise<ToolNode> {
  const { identity, settings, env, cwd, dataDir, editFormat, approval: mode, log, metrics } = options;
  const warn = (text: string): void => log.warn(text);
  const approver: Approver =
    mode === "auto" ? { mode, guardian: new Guardian(settings, env, { metrics }) } : { mode };
  const onError = reportTo(log);
  const { store, sealer } = openLocalStore(dataDir, options.secretKey, onError);
  const token = await loadToken(store, sealer, "node", options.token);
  const { hub, askPerson, localServers } = options;
  if (hub?.token === token.value) {
    throw new ConfigError(
      "The hub token must differ from --token, or callers could approve their own calls.",
    );
  }
  const rules = await resolveRules(options.rules, { env, cwd, isAuto: mode === "auto" }, warn);

  const supervisor = new Supervisor();
  const workspace = join(dataDir, "workspace");
  const { ownFolders, ownFiles } = options.rules;
  const upstreams = new Upstreams({
    identity,
    variables: { env, cwd, workspace },
    dataDir,
    store,
    sandbox: new SandboxPolicy({ ownFolders, ownFiles, dataDir, workspace, env, isWorker: false }),
    logCalls: false,
    startTimeoutMs: settings.discoveryTimeoutSeconds * 1000,
    longLived: true,
    onEvent: () => undefined,
    log,
    metrics,
  });
  const sandbox = options.sandbox && {
    ...options.sandbox,
    directories: rules.directories,
    hidden: rules.ownPaths,
  };
  if (sandbox) await prepareMasks(sandbox, rules.ownFolders);
  const secrets = [token.value, hub?.token ?? [], options.secretKey ?? [], keysIn(settings, env)].flat();
  const shell = options.tools.includes("shell")
    ? await Shell.open({ supervisor, sandbox, env: shellEnvironment(env, secrets, settings.node.passEnv) })
    : undefined;
  const ripgrep = new Ripgrep((launch) => supervisor.start(shell?.confine(launch) ?? launch));
  const deps = { files: new Files(), ripgrep, shell, upstreams, settings, env, editFormat };
  const tools = await createTools(options.tools, deps, warn);
  if (tools.length === 0) throw new ConfigError("Every tool was skipped, so there is nothing to serve.");

  const decisionLog = new DecisionLog(log);
  const approvals = new Approvals(approver, decisionLog, log);
  const reviewsAllShell = mode === "auto" && settings.guardian.classifyAllShell;
  const policy = { rules, grants: new Grants(), approvals, askPerson, decisionLog, reviewsAllShell, env };
  const service = new NodeService({ tools, policy, localServers, log, metrics, tracer: options.tracer });
  const endpoint = await McpEndpoint.open({
    identity,
    store,
    quota: new StorageQuota(store, settings.storageQuotaMebibytes),
    sealer,
    bus: createMessageBus(store, sealer, { payloadPrefix: "parcel:", onError }),
    sessionIdleMs: settings.sessionTimeoutSeconds * 1000,
    onSessionEnd: (affinity) => options.onSessionEnd?.(affinity),
    log,
  });
  const hubToken = hub?.address ? undefined : hub?.token;
  const authenticate = tokenAuth({ ...options, token: token.value, hubToken });
  const routeDeps = { endpoint, service, metrics, log };
  const listener = new HttpListener(createRoutes(authenticate, routeDeps));
  // A tunnel needs no token, because its other end is the hub that this node dialled.
  const tunnelled = new HttpListener(createRoutes(() => ({ isHub: true }), routeDeps));
  let dialler: Dialler | undefined;
  if (hub?.address)
    metrics.observe("node_connected", "Whether this node has a tunnel to its hub.", [], () =>
      Number(dialler?.isConnected ?? false),
    );
  const isDrained = (): boolean => listener.drain() && tunnelled.drain() && service.isIdle;

  return {
    token,
    toolNames: service.toolNames,
    disclosures: tools.flatMap(({ disclosure }) => disclosure ?? []),
    rules,
    approver,
    listen: (port) => listener.listen(options.host, port),
    dial() {
      dialler = hub?.address && connectToHub(hub.address, hub.token, tunnelled, log);
      return dialler?.ended ?? new Promise(() => {});
    },
    async checkReady() {
      if (hub?.address && !dialler?.isConnected) throw new Error("The node is not connected to its hub.");
    },
    async close(hurry) {
      dialler?.drain();
      endpoint.endStreams();
      await pollWithin(isDrained, settings.drainSeconds * 1000, hurry);
      service.interrupt();
      await pollWithin(isDrained, INTERRUPT_GRACE_MS);
      listener.destroy();
      dialler?.close();
      await Promise.all([supervisor.close(), upstreams.close()]);
      await shell?.close();
      await endpoint.close();
      await store.close();
    },
  };
}
