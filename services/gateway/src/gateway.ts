import { setMaxListeners } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { getRequestListener } from "@hono/node-server";
import { Failure, pollWithin, settlesWithin } from "@toolyard/base";
import { Indexes } from "@toolyard/catalog";
import type { Env, Settings, Variables } from "@toolyard/config";
import type { DispatchEvent } from "@toolyard/dispatch";
import { createHostCheck, HttpListener } from "@toolyard/http-server";
import { Endpoint, type Implementation, type Service } from "@toolyard/mcp";
import { Refresher, SignIns } from "@toolyard/oauth-client";
import { createMessageBus, openProbe, reportTo, Vault } from "@toolyard/store";
import type { Logger, Metrics } from "@toolyard/telemetry";
import { type Dial, type OwnPaths, SandboxPolicy } from "@toolyard/upstream";
import { createDoor } from "./access/door.ts";
import { hasOtherUsers } from "./access/other-users.ts";
import { Rechecks } from "./access/rechecks.ts";
import { loadTokens, type StartUpTokens } from "./access/start-up-tokens.ts";
import { openTeam } from "./access/team.ts";
import { createApi } from "./api/api.ts";
import { JobStreams } from "./api/job-streams.ts";
import { type ServerStatus, statusOf } from "./api/servers.ts";
import { createApp } from "./app.ts";
import { Inbox } from "./approvals/inbox.ts";
import { Reviews } from "./approvals/reviews.ts";
import { Webhook } from "./approvals/webhook.ts";
import { createWitness } from "./approvals/witness.ts";
import { AuditLog } from "./audit/audit-log.ts";
import { type BackendOptions, openBackend } from "./backend.ts";
import { consoleRoutes } from "./browser/console.ts";
import { browserRoutes } from "./browser/routes.ts";
import { BrowserSessions } from "./browser/sessions.ts";
import { Chats } from "./chat/chats.ts";
import { Conversations } from "./chat/conversations.ts";
import { ConversationLists } from "./conversations/conversation-lists.ts";
import { adoptOffer, dropConversation } from "./conversations/lifecycle.ts";
import { mcpOrigin, type ReadHeader } from "./conversations/origin.ts";
import { Pins } from "./discovery/pins.ts";
import { Custody } from "./jobs/custody.ts";
import { Jobs } from "./jobs/jobs.ts";
import { Records } from "./jobs/records.ts";
import { applySettings } from "./live-settings.ts";
import { createService } from "./mcp/service.ts";
import { createMeters, observeGateway } from "./meters.ts";
import { advertisedUrl } from "./nodes/advertised-url.ts";
import { Hub } from "./nodes/hub.ts";
import { Mounts } from "./nodes/mount.ts";
import { keyIn, type Node } from "./nodes/node.ts";
import { NODES, Nodes } from "./nodes/nodes.ts";
import { Presence } from "./nodes/presence.ts";
import { Relay } from "./nodes/relay.ts";
import { Tunnels } from "./nodes/tunnels.ts";
import { createUpgrades } from "./nodes/upgrades.ts";
import type { Parts } from "./parts.ts";
import { CallCounts } from "./pipeline/call-counts.ts";
import { Links } from "./pipeline/links.ts";
import { RunningCalls } from "./pipeline/running-calls.ts";
import { DefinitionPins } from "./servers/definition-pins.ts";
import { Definitions } from "./servers/definitions.ts";
import { Servers } from "./servers/servers.ts";
import { SharedList } from "./servers/shared-list.ts";
import { StoredServers } from "./servers/stored-servers.ts";
import { Views } from "./servers/views.ts";
import { ServerSignIns } from "./sign-in/server-sign-ins.ts";

/** Beside the folder of the bundle's chunks, one of which this is in. */
const CONSOLE = fileURLToPath(new URL("../console", import.meta.url));
/** How long servers that are still starting can keep a new gateway from being ready. */
const START_UP_MS = 5000;
/** The time for telling interrupted callers so. */
const LAST_WORDS_MS = 1000;

export interface GatewayOptions extends BackendOptions {
  identity: Implementation;
  settings: Settings;
  serversFile: string;
  ownPaths: OwnPaths;
  env: Env;
  cwd: string;
  tokens: { admin?: string; client?: string };
  /** Off for a single command, which contacts only the servers that it uses. */
  longLived: boolean;
  /** For a node, which serves its machine's servers through this and mounts nothing. */
  isCarried?: boolean;
  /** Where other replicas reach this one. The default is its own address. */
  advertiseUrl?: string;
  log: Logger;
  metrics: Metrics;
}

export interface Gateway {
  tokens: StartUpTokens;
  /** Whether the bundled default is served, for want of a servers file. */
  servesDefault: boolean;
  fetch(request: Request): Promise<Response>;
  /** Every server, as the client token is served them at /mcp?discovery=eager. `account` stands for a token. */
  service(header: ReadHeader, account: string): Promise<Service>;
  /** Ends a session of that service. */
  release(affinity: string): Promise<void>;
  checkReady(): Promise<void>;
  /** Rejects, and changes nothing, if they cannot be used. */
  applySettings(fresh: Settings): Promise<void>;
  /** Starts taking requests on the port, and running jobs. Resolves with the URL. */
  listen(): Promise<string>;
  /** The servers' states, once each has been tried or start-up has had its time. */
  started(): Promise<ServerStatus[]>;
  /** Lets calls end, for up to the drain period or until `hurry` aborts, then stops every child. */
  close(hurry?: AbortSignal): Promise<void>;
}

/** Wires the gateway's parts together. */
export async function openGateway(options: GatewayOptions): Promise<Gateway> {
  const { identity, settings, dataDir, env, longLived, isCarried, log, metrics } = options;
  const { host, port, publicUrl, allowedHosts } = settings.serve;
  const checkHost = createHostCheck(publicUrl ? [publicUrl, ...allowedHosts] : allowedHosts);
  const variables: Variables = { env, cwd: options.cwd, workspace: join(dataDir, "workspace") };
  mkdirSync(variables.workspace, { recursive: true, mode: 0o700 });

  const onError = reportTo(log);
  const { store, sealer, openDispatcher } = await openBackend(options, onError);
  const tokens = await loadTokens(store, sealer, options.tokens);
  const vault = new Vault(store, sealer);
  const team = await openTeam({ store, vault, settings, variables, startUpTokens: tokens, longLived });
  const refresher = new Refresher(store, team.grants, variables, metrics);
  const audit = new AuditLog(store, settings.audit.retentionSeconds * 1000, log);

  const webhook = settings.approvals.webhook && new Webhook(settings.approvals.webhook, env, log);
  const inbox = new Inbox(store, sealer, createWitness(audit, webhook, metrics));
  await inbox.listen();
  const reviews = new Reviews(settings, env, log, metrics);
  if (longLived && !isCarried) {
    webhook?.target();
    for (const [name, rules] of settings.profiles) await reviews.check(name, rules);
  }

  // Workers may speak before there is anything to hear them.
  let isWired = false;
  function onEvent(event: DispatchEvent): Promise<boolean> | undefined {
    if (!isWired) return undefined;
    if (event.type === "conversation_offer") return adoptOffer(parts, event);
    if (event.type === "lists_changed") servers.listsChanged(event.server, event.holder);
    else if (event.type === "workers_changed") servers.workersChanged(event.joined);
    else endpoint.logToSession(event.affinity, event.notification).catch(onError);
    return undefined;
  }

  const mail = createMessageBus(store, sealer, { parcelPrefix: "parcel:", onError });
  const running = new RunningCalls();
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const dialNode: Dial = (hostname) => tunnels.dial(keyIn(hostname));
  const sandbox = new SandboxPolicy({
    ...options.ownPaths,
    dataDir,
    workspace: variables.workspace,
    env,
    isWorker: false,
  });
  sandbox.hasOtherUsers = await hasOtherUsers(team);
  const dispatcher = await openDispatcher({
    store,
    gatewayMail: mail,
    stopping: stopping.signal,
    trackGuest: (call) => running.add(call),
    identity,
    variables,
    authoriser: refresher,
    dialNode,
    dataDir,
    sandbox,
    maxSessionMebibytes: settings.maxSessionMebibytes,
    logCalls: settings.logErrors,
    startTimeoutMs: settings.discoveryTimeoutSeconds * 1000,
    longLived,
    onEvent,
    log,
    metrics,
  });
  const endpoint = await Endpoint.open({
    identity,
    store,
    sealer,
    mail,
    sessionIdleMs: settings.sessionTimeoutSeconds * 1000,
    onSessionEnd: (affinity) => dropConversation(parts, affinity),
    log,
  });
  const definitionPins = new DefinitionPins(store);
  const servers = new Servers({
    dispatcher,
    store,
    definitionPins,
    names: settings.toolNames,
    discoveryTimeoutSeconds: settings.discoveryTimeoutSeconds,
    longLived,
    log,
  });
  isWired = true;
  const presence = new Presence(store);
  const relay = new Relay(sealer);
  const tunnels = new Tunnels(servers, presence, relay, log);
  const nodes = new Nodes(new SharedList<Node>(store, sealer, NODES), settings, team.users, env);
  const stored = options.redis && new StoredServers(store, sealer);
  const definitions = new Definitions({
    path: options.serversFile,
    stored,
    nodes: isCarried ? undefined : nodes,
    servers,
    store,
    log,
  });
  const stopWatching = longLived ? await definitions.watch() : undefined;
  if (longLived) await servers.followOthers();
  await definitions.load();

  let isStarting = true;
  const firstTries = Promise.all(servers.all().map(({ tracker }) => tracker?.starting));
  const started = settlesWithin(firstTries, START_UP_MS).then(() => {
    isStarting = false;
  });

  const pins = new Pins(store);
  if (longLived) await pins.listen();
  const conversationLists = new ConversationLists(store, sealer, settings.sessionTimeoutSeconds * 1000);
  if (longLived) await conversationLists.listen();
  const views = new Views(servers, team, conversationLists);
  const rechecks = new Rechecks(team.cache, async () => {
    await views.sweep();
    if (options.redis || sandbox.hasOtherUsers === (await hasOtherUsers(team))) return;
    sandbox.hasOtherUsers = !sandbox.hasOtherUsers;
    await definitions.reapply();
  });
  const parts: Parts = {
    store,
    team,
    audit,
    servers,
    views,
    dispatcher,
    callCounts: new CallCounts(store),
    links: new Links(store),
    indexes: new Indexes(),
    pins,
    definitionPins,
    conversationLists,
    running,
    inbox,
    reviews,
    stopping: stopping.signal,
    settings,
    log,
    meters: createMeters(metrics),
  };
  const records = new Records(store, sealer, settings.jobRetentionSeconds * 1000);
  await records.listen();
  // Embedded processes that share a data directory may each have a servers file of their own.
  const jobs = new Jobs(parts, records, new Custody(store, options.redis ? "" : options.serversFile));
  const jobStreams = new JobStreams(records);
  const probe = await openProbe(store);
  const signIns = new ServerSignIns(parts, new SignIns(store, vault, team.grants), variables);
  const sessions = new BrowserSessions(store, tokens);
  const hub = new Hub(parts, nodes, definitions, presence);
  const chats = new Chats(parts, new Conversations(store, vault, settings.chat.retentionSeconds * 1000), env);
  const mounts = new Mounts(parts, dialNode);
  if (!isCarried) observeGateway(metrics, parts, { tunnels, jobs, probe });
  async function checkReady(): Promise<void> {
    if (stopping.signal.aborted) throw new Failure("unavailable", "The gateway is stopping.");
    await probe();
    const isUnlisted = servers.all().some(({ tracker, listing }) => tracker?.starting && !listing);
    if (isStarting && isUnlisted) throw new Failure("unavailable", "The servers are starting.");
  }
  const app = createApp({
    parts,
    endpoint,
    api: createApi(
      { parts, definitions, jobs, records, jobStreams, signIns, hub, presence, chats },
      identity,
    ),
    mounts,
    pages: browserRoutes({ parts, sealer, sessions, signIns }),
    console: consoleRoutes(CONSOLE, team.provider?.settings.client_id !== undefined),
    checkHost,
    authenticate: createDoor(parts, sessions, rechecks),
    catchingUp: () => definitions.catchingUp,
    metrics,
    checkReady,
  });

  let listener: HttpListener | undefined;
  const isDrained = (): boolean => (listener?.drain() ?? true) && running.count === 0 && relay.isIdle;

  return {
    tokens,
    servesDefault: definitions.servesDefault,
    fetch: async (request) => app.fetch(request, {}),
    async service(header, account) {
      const client = await team.identities.of("client");
      const view = await views.open(client, mcpOrigin(header, client, account));
      return createService(parts, client, view, { requestId: "", mode: "eager" });
    },
    release: (affinity) => dropConversation(parts, affinity),
    checkReady,
    applySettings: (fresh) => applySettings(parts, definitions, fresh),
    async listen() {
      const opening = new HttpListener(
        getRequestListener(app.fetch),
        createUpgrades({ store, servers, definitions, tunnels, relay, log }),
      );
      const url = await opening.listen(host, port);
      listener = opening;
      await tunnels.start(options.advertiseUrl ?? advertisedUrl(host, url));
      rechecks.start();
      await jobs.start();
      return url;
    },
    async started() {
      await started;
      const view = await views.open(await team.identities.of("admin"));
      await view.current();
      return view.servers.map((server) => statusOf(parts, server, view));
    },
    async close(hurry) {
      stopping.abort();
      stopWatching?.();
      listener?.drain();
      endpoint.endStreams();
      jobStreams.close();
      jobs.leave();
      tunnels.leave();
      await pollWithin(isDrained, settings.drainSeconds * 1000, hurry);
      running.interrupt();
      await pollWithin(isDrained, LAST_WORDS_MS);
      listener?.destroy();
      await jobs.close();
      rechecks.stop();
      servers.stop();
      await dispatcher.close();
      await Promise.all([tunnels.close(), mounts.close(), webhook?.close()]);
      await refresher.settled();
      await audit.close();
      endpoint.close();
      await store.close();
    },
  };
}
