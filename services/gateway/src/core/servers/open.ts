import type { Settings } from "@toolyard/config";
import type { Dispatcher } from "@toolyard/dispatch";
import type { Sealer, Store } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import type { SandboxPolicy } from "@toolyard/upstream";
import type { Keyrings } from "../identity/keyrings.ts";
import type { Profiles } from "../identity/profiles.ts";
import { SandboxRequirement } from "./loading/sandbox-requirement.ts";
import { createServerEditor } from "./loading/server-editor.ts";
import { ServerLoader } from "./loading/server-loader.ts";
import { createStoredServers } from "./loading/stored-servers.ts";
import { AcceptedDefinitions } from "./state/accepted-definitions.ts";
import { Servers } from "./state/servers.ts";
import { ConversationLists } from "./views/conversation-lists.ts";
import { createConversations } from "./views/conversations.ts";
import { createViews } from "./views/views.ts";

interface ServersDeps {
  store: Store;
  sealer: Sealer;
  settings: Settings;
  dispatcher: Dispatcher;
  sandbox: SandboxPolicy;
  profiles: Profiles;
  keyrings: Keyrings;
  serversFile: string;
  /** Whether replicas share the store, so that the API's edits go there and not to the file. */
  hasReplicas: boolean;
  longLived: boolean;
  log: Logger;
}

/** Builds the parts that know what there is to call. No server is contacted until `loader.load()`. */
export async function openServers(deps: ServersDeps) {
  const { store, sealer, settings, dispatcher, longLived, log } = deps;
  const { toolNames: names, discoveryTimeoutSeconds } = settings;
  const acceptedDefinitions = new AcceptedDefinitions(store);
  const discovery = { dispatcher, discoveryTimeoutSeconds, acceptedDefinitions };
  const servers = new Servers({ ...discovery, store, names, longLived, log });
  const lists = new ConversationLists(store, sealer, settings.sessionTimeoutSeconds * 1000);
  if (longLived) await Promise.all([servers.followOtherProcesses(), lists.listen()]);
  const stored = deps.hasReplicas ? createStoredServers(store, sealer) : undefined;
  const sources = { path: deps.serversFile, stored, servers, store, log };
  const loader = new ServerLoader(sources);
  // With replicas, only workers start servers, and they always require a sandbox.
  const sandboxRequirement = deps.hasReplicas ? undefined : new SandboxRequirement(deps.sandbox, loader);
  return {
    servers,
    sandboxRequirement,
    acceptedDefinitions,
    loader,
    editor: createServerEditor(loader, sources),
    views: createViews(servers, deps.profiles, deps.keyrings, lists, sandboxRequirement),
    conversations: createConversations({ dispatcher, servers, lists, acceptedDefinitions, log }),
  };
}
