import type { DiscoveryMode } from "@toolyard/config";
import { ApiError, bodyOf, type ClientFlags, nameParam, withApi } from "../../client/api-client.ts";
import { readAllPages } from "../../client/pages.ts";
import { print, printJson, rowsWith, table, warn } from "../../output/print.ts";
import {
  formatApprovers,
  formatFilters,
  formatRule,
  parseApprovalRule,
  parseApprovers,
  parseFilters,
  parseRateLimit,
  parseResultTokens,
  parseRule,
  parseScripts,
} from "./profile-flags.ts";
import { profileWarnings } from "./profile-warnings.ts";

interface SetFlags extends ClientFlags {
  allow?: string[];
  deny?: string[];
  pin?: string[];
  approval?: string[];
  rule?: string[];
  approver?: string[];
  filter?: string[];
  scripts?: string;
  maxResultTokens?: string;
  /** The gateway validates the mode. */
  discovery?: DiscoveryMode;
  rateLimit?: string;
  model?: string[];
  description?: string;
  replace?: boolean;
}

export async function set(name: string, flags: SetFlags): Promise<void> {
  const { allow, deny, pin: pins, model: models, discovery, description } = flags;
  const approval = flags.approval && Object.fromEntries(flags.approval.map(parseApprovalRule));
  const rate_limit = flags.rateLimit === undefined ? undefined : parseRateLimit(flags.rateLimit);
  const conditions = {
    approval,
    rules: flags.rule?.map(parseRule),
    approvers: flags.approver && parseApprovers(flags.approver),
    filters: flags.filter && parseFilters(flags.filter),
    scripts: flags.scripts === undefined ? undefined : parseScripts(flags.scripts),
    max_result_tokens:
      flags.maxResultTokens === undefined ? undefined : parseResultTokens(flags.maxResultTokens),
  };
  const given = Object.entries({
    allow,
    deny,
    pins,
    models,
    discovery,
    description,
    rate_limit,
    ...conditions,
  });
  const changes = Object.fromEntries(given.filter(([, value]) => value !== undefined));
  const { profile, warnings } = await withApi(flags, async (api) => {
    const route = api.profiles[":name"];
    const before = await bodyOf(route.$get(nameParam(name))).catch((error) =>
      error instanceof ApiError && error.code === "not_found" ? undefined : Promise.reject(error),
    );
    const { name: _name, source: _source, version, unmatched: _unmatched, ...rules } = before ?? {};
    const json = flags.replace ? changes : { ...rules, ...changes };
    const headers: Record<string, string> = version
      ? { "if-match": `"${version}"` }
      : { "if-none-match": "*" };
    const profile = await bodyOf(route.$put({ ...nameParam(name), json }, { headers }));
    // These reads are only for the warnings, and may fail: listing servers needs the `call` scope.
    const [seen, users] = await Promise.all([
      bodyOf(api.servers.$get()).catch(() => undefined),
      name === "default"
        ? readAllPages("users", (query) => bodyOf(api.users.$get({ query }))).catch(() => [])
        : [],
    ]);
    const servers = seen?.servers.map((server) => server.name) ?? [];
    return { profile, warnings: profileWarnings(profile, { before, servers, users }) };
  });
  warnings.forEach(warn);
  if (flags.json) printJson(profile);
  else print(`Saved the profile "${name}".`);
}

export async function list(flags: ClientFlags): Promise<void> {
  const { profiles } = await withApi(flags, (api) => bodyOf(api.profiles.$get()));
  if (flags.json) return printJson({ profiles });
  if (profiles.length === 0) return print('No profiles. Add one with "toolyard profile set".');
  const rows = profiles.flatMap(
    ({
      name,
      source,
      rate_limit: rate,
      allow,
      deny,
      approval = {},
      rules = [],
      approvers,
      filters,
      scripts,
      max_result_tokens: resultTokens,
      models = [],
      unmatched,
    }) =>
      rowsWith(
        [name, source, rate ? `${rate.calls}/${rate.seconds}s` : "-"],
        [
          `allow ${allow.join(" ") || "nothing"}`,
          ...(deny.length > 0 ? [`deny ${deny.join(" ")}`] : []),
          ...Object.entries(approval).map(([pattern, mode]) => `${mode} ${pattern}`),
          ...rules.map(formatRule),
          ...(approvers ? [`approvers ${formatApprovers(approvers).join(" ") || "admins"}`] : []),
          ...formatFilters(filters).map((filter) => `filter ${filter}`),
          ...(scripts === false ? ["no scripts"] : []),
          ...(resultTokens ? [`results up to ${resultTokens} tokens`] : []),
          ...(models.length > 0 ? [`models ${models.join(" ")}`] : []),
          ...unmatched.map(({ list, pattern }) => `${pattern} in ${list} matches nothing`),
        ],
      ),
  );
  print(table([["NAME", "SOURCE", "RATE", "RULES"], ...rows]));
}

export async function remove(name: string, flags: ClientFlags): Promise<void> {
  await withApi(flags, (api) => api.profiles[":name"].$delete(nameParam(name)));
  print(`Removed "${name}". Whoever is bound to it now sees nothing.`);
}
