import { join } from "node:path";
import { pollWithin } from "@toolyard/base";
import { ConfigError, keysIn } from "@toolyard/config";
import { Approvals, type Approver, type AskPerson, Guardian, Journal } from "@toolyard/guardian";
import { HttpListener, loadToken, type StartUpToken } from "@toolyard/http-server";
import { Endpoint, type Implementation } from "@toolyard/mcp";
import { createMessageBus, openLocalStore, reportTo } from "@toolyard/store";
import type { Logger, Metrics } from "@toolyard/telemetry";
import type { Dialling } from "@toolyard/tunnel";
import { SandboxPolicy, Supervisor, Upstreams } from "@toolyard/upstream";
import { admitByToken, createDoor } from "./door.ts";
import { type HubAddress, linkToHub } from "./hub-link.ts";
import { Grants } from "./permissions/grants.ts";
import { type Rules, readRules, type WrittenRules } from "./permissions/rules.ts";
import { type Carried, NodeService } from "./service.ts";
import { shellEnvironment } from "./shell/environment.ts";
import { prepareMasks } from "./shell/sandbox.ts";
import { Shell } from "./shell/shell.ts";
import { createToolbox, type ToolboxOptions } from "./toolbox.ts";

/** The time for stopping interrupted commands, and telling their callers so. */
const LAST_WORDS_MS = 4000;

export interface NodeOptions extends ToolboxOptions {
  identity: Implementation;
  host: string;
  allowedHosts: string[];
  token?: string;
  /** The node dials the hub at `address`. With none, the hub dials the node's port. */
  hub?: { token: string; address?: HubAddress };
  carried?: Carried;
  onSessionEnd?(affinity: string): unknown;
  rules: WrittenRules;
  approval: Approver["mode"];
  /** Absent when there is nobody to ask. */
  askPerson?: AskPerson;
  sandbox?: { hasNetwork: boolean };
  dataDir: string;
  secretKey?: string;
  cwd: string;
  log: Logger;
  metrics: Metrics;
}

export interface ToolNode {
  token: StartUpToken;
  toolNames: string[];
  disclosures: string[];
  rules: Rules;
  approver: Approver;
  /** Starts taking requests on the port. Resolves with the URL. */
  listen(port: number): Promise<string>;
  /** Dials the hub, if it has one's address. It rejects if the hub cuts it off, and never resolves before `close`. */
  dial(): Promise<void>;
  /** Rejects while a reverse node has no tunnel. */
  checkReady(): Promise<void>;
  /** Lets calls end, for up to the drain period or until `hurry` aborts, then stops every child. */
  close(hurry: AbortSignal): Promise<void>;
}

/** Wires the node's parts together. */
export async function openNode(options: NodeOptions): Promise<ToolNode> {
  const { identity, settings, env, cwd, dataDir, approval: mode, log, metrics } = options;
  const warn = (text: string): void => log.warn(text);
  const approver: Approver =
    mode === "auto" ? { mode, guardian: new Guardian(settings, env, { metrics }) } : { mode };
  const onError = reportTo(log);
  const { store, sealer } = openLocalStore(dataDir, options.secretKey, onError);
  const token = await loadToken(store, sealer, "node", options.token);
  const { hub, askPerson } = options;
  if (hub?.token === token.value) {
    throw new ConfigError(
      "The hub token must differ from --token, or callers could approve their own calls.",
    );
  }
  const rules = await readRules(options.rules, { env, cwd, isAuto: mode === "auto" }, warn);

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
  const { tools, disclosures } = createToolbox(options, { supervisor, upstreams, shell }, warn);
  if (tools.length === 0) throw new ConfigError("Every tool was skipped, so there is nothing to serve.");

  const journal = new Journal(log);
  const approvals = new Approvals(approver, journal, log);
  const reviewsAllShell = mode === "auto" && settings.guardian.classifyAllShell;
  const service = new NodeService(
    tools,
    { rules, grants: new Grants(), approvals, askPerson, journal, reviewsAllShell, env },
    options.carried,
    { log, metrics },
  );
  const endpoint = await Endpoint.open({
    identity,
    store,
    sealer,
    mail: createMessageBus(store, sealer, { parcelPrefix: "parcel:", onError }),
    sessionIdleMs: settings.sessionTimeoutSeconds * 1000,
    onSessionEnd: (affinity) => options.onSessionEnd?.(affinity),
    log,
  });
  const admit = admitByToken({
    ...options,
    token: token.value,
    hubToken: hub?.address ? undefined : hub?.token,
  });
  const listener = new HttpListener(createDoor(admit, endpoint, service, metrics));
  // Only the hub that the node has dialled is at the other end.
  const tunnelled = new HttpListener(createDoor(() => ({ isHub: true }), endpoint, service, metrics));
  let dialling: Dialling | undefined;
  if (hub?.address)
    metrics.observe("node_connected", "Whether this node has a tunnel to its hub.", [], () =>
      Number(dialling?.isConnected ?? false),
    );
  const isDrained = (): boolean => listener.drain() && tunnelled.drain() && service.isIdle;

  return {
    token,
    toolNames: tools.map(({ definition }) => definition.name),
    disclosures,
    rules,
    approver,
    listen: (port) => listener.listen(options.host, port),
    dial() {
      dialling = hub?.address && linkToHub(hub.address, hub.token, tunnelled, log);
      return dialling?.ended ?? new Promise(() => {});
    },
    async checkReady() {
      if (hub?.address && !dialling?.isConnected) throw new Error("The node is not connected to its hub.");
    },
    async close(hurry) {
      dialling?.leave();
      endpoint.endStreams();
      await pollWithin(isDrained, settings.drainSeconds * 1000, hurry);
      service.interrupt();
      await pollWithin(isDrained, LAST_WORDS_MS);
      listener.destroy();
      dialling?.close();
      await Promise.all([supervisor.close(), upstreams.close()]);
      await shell?.close();
      endpoint.close();
      await store.close();
    },
  };
}
