import { z } from "@hono/zod-openapi";
import type { AuditQuery } from "@toolyard/store";
import { isAdmin, type Principal } from "../../core/identity/principal.ts";
import type { Users } from "../../core/identity/users.ts";
import type { Servers } from "../../core/servers/state/servers.ts";
import type { Views } from "../../core/servers/views/views.ts";
import { TimeFilter } from "../../inbound/http/time-filter.ts";

const ANY_FAILURE = "any_failure";

export const Filter = z.object({
  user: z.string().optional(),
  client: z.string().optional().describe("Part of a client's name, or its whole address."),
  server: z.string().optional(),
  subject: z.string().optional().describe("Such as a tool's own name, or server/tool."),
  action: z.string().optional(),
  outcome: z.string().optional().describe(`An outcome, or ${ANY_FAILURE}.`),
  since: TimeFilter.optional(),
  until: TimeFilter.optional(),
});

export type Filter = z.infer<typeof Filter>;

export interface FilterDeps {
  users: Users;
  servers: Servers;
  views: Views;
}

/**
 * Turns a filter's names, as someone typed them, into the values to look for. The log's indexes hold exact values,
 * so a name is looked for as typed, in lower case, and as it is spelt by what the reader can see today.
 */
export async function fieldsFor(deps: FilterDeps, reader: Principal, filter: Filter): Promise<AuditQuery> {
  const userNamed = async (name: string | undefined): Promise<string[]> => {
    const user = name && isAdmin(reader) ? await deps.users.findByName(name) : reader;
    return user ? [user.name] : [];
  };
  const outcome = filter.outcome?.replaceAll(" ", "_");
  const onlyFailures = outcome?.toLowerCase() === ANY_FAILURE;
  const query = {
    user: spellingsOf(filter.user, await userNamed(filter.user)),
    client: filter.client,
    action: spellingsOf(filter.action, []),
    outcome: onlyFailures ? undefined : spellingsOf(outcome, []),
    onlyFailures,
  };
  if (filter.server === undefined && filter.subject === undefined) return query;

  const { servers, catalog } = isAdmin(reader)
    ? { servers: deps.servers.all(), catalog: deps.servers.catalog }
    : await deps.views.open(reader);
  const serverNames = servers.map(({ name }) => name);
  const { server, subject } = splitSubject(filter, serverNames);
  const tools = [...catalog.tools.values()].map(({ definition }) => definition.name);
  const subjects = [...tools, ...serverNames, ...(await userNamed(subject))];
  return { ...query, server: spellingsOf(server, serverNames), subject: spellingsOf(subject, subjects) };
}

/** A subject is displayed after its server's name and a slash. */
function splitSubject(
  { server, subject }: Filter,
  serverNames: string[],
): Pick<Filter, "server" | "subject"> {
  const [, prefix = "", rest] = /^([^/]+)\/(.+)$/s.exec(subject ?? "") ?? [];
  const isServer = (server === undefined ? serverNames : [server]).some((name) => isSameName(name, prefix));
  return rest && isServer ? { server: prefix, subject: rest } : { server, subject };
}

function spellingsOf(typed: string | undefined, known: string[]): string[] | undefined {
  if (typed === undefined) return undefined;
  return [...new Set([typed, typed.toLowerCase(), ...known.filter((name) => isSameName(name, typed))])];
}

function isSameName(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}
