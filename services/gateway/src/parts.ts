import type { Indexes } from "@toolyard/catalog";
import type { Settings } from "@toolyard/config";
import type { Dispatcher } from "@toolyard/dispatch";
import type { Store } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import type { Team } from "./access/team.ts";
import type { Inbox } from "./approvals/inbox.ts";
import type { Reviews } from "./approvals/reviews.ts";
import type { AuditLog } from "./audit/audit-log.ts";
import type { ConversationLists } from "./conversations/conversation-lists.ts";
import type { Pins } from "./discovery/pins.ts";
import type { Meters } from "./meters.ts";
import type { CallCounts } from "./pipeline/call-counts.ts";
import type { Links } from "./pipeline/links.ts";
import type { RunningCalls } from "./pipeline/running-calls.ts";
import type { DefinitionPins } from "./servers/definition-pins.ts";
import type { Servers } from "./servers/servers.ts";
import type { Views } from "./servers/views.ts";

/** What a gateway is made of, as its doors and steps are given it. */
export interface Parts {
  store: Store;
  team: Team;
  audit: AuditLog;
  servers: Servers;
  views: Views;
  definitionPins: DefinitionPins;
  conversationLists: ConversationLists;
  dispatcher: Dispatcher;
  callCounts: CallCounts;
  links: Links;
  indexes: Indexes;
  pins: Pins;
  running: RunningCalls;
  inbox: Inbox;
  reviews: Reviews;
  /** Aborts when the gateway begins to drain. */
  stopping: AbortSignal;
  settings: Settings;
  log: Logger;
  meters: Meters;
}
