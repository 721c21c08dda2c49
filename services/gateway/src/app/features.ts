import type { Hono } from "hono";
import type { ExtractSchema } from "hono/types";
import type { RunCall } from "../core/calls/stage.ts";
import { createAiClients } from "../features/ai-clients/index.ts";
import { createApprovals } from "../features/approvals/index.ts";
import { createAuditLog } from "../features/audit/index.ts";
import { createAuthServer } from "../features/auth-server/index.ts";
import { createChat } from "../features/chat/index.ts";
import { createConsole } from "../features/console/index.ts";
import { createDiagnostics } from "../features/diagnostics/index.ts";
import { createEvents } from "../features/events/index.ts";
import { createFilters } from "../features/filters/index.ts";
import { createJobs } from "../features/jobs/index.ts";
import { createMcpApps } from "../features/mcp-apps/index.ts";
import { createNodes } from "../features/nodes/index.ts";
import { createResultBudgets } from "../features/result-budgets/index.ts";
import { createScim } from "../features/scim/index.ts";
import { createScripts } from "../features/scripts/index.ts";
import { createServerAdmin } from "../features/server-admin/index.ts";
import { createServerSignIn } from "../features/server-sign-in/index.ts";
import { createTeam } from "../features/team/index.ts";
import { createToolSearch } from "../features/tool-search/index.ts";
import { createToolsApi } from "../features/tools-api/index.ts";
import type { AppEnv } from "../inbound/http/context.ts";
import type { ServeMcp } from "../inbound/mcp/serve.ts";
import type { Core } from "./core.ts";

/** Lists the features. They start in this order, and stop in the reverse. */
export function createFeatures(core: Core & { runCall: RunCall; serveMcp: ServeMcp }) {
  const approvals = createApprovals(core);
  const aiClients = createAiClients(core);
  const toolSearch = createToolSearch({ ...core, instructions: aiClients.instructions });
  return [
    // The audit log stops last, so that it takes what the others record as they stop.
    createAuditLog(core),
    createToolsApi(core),
    toolSearch,
    // These two come after the search, so that they also adapt a deferred list.
    createMcpApps(core),
    aiClients,
    createScripts(core),
    createResultBudgets(core),
    createServerAdmin(core),
    createServerSignIn(core),
    createNodes({ ...core, onNodeRemoved: (id, by) => approvals.inbox.withdrawForNode(id, by) }),
    approvals,
    createFilters({ ...core, approvals }),
    createJobs({ ...core, approvals: approvals.inbox, searchTool: toolSearch.modelTool.name }),
    createChat({ ...core, toolSearch }),
    createTeam(core),
    createAuthServer(core),
    createScim(core),
    createDiagnostics(core),
    createEvents(core),
    createConsole(core),
  ] as const;
}

type SchemaOf<Added> = Added extends { api: infer Routes } ? ExtractSchema<Routes> : never;

/** The routes under /api/v1. The CLI and the console take their types from it. */
export type Api = Hono<AppEnv, SchemaOf<ReturnType<typeof createFeatures>[number]>>;
