import type { ApprovalMode, DiscoveryMode } from "@toolyard/config";
import { bodyOf, type JsonFlags, named, withApi } from "../api-client.ts";
import { secondsIn } from "../duration.ts";
import { UsageError } from "../exit.ts";
import { say, sayJson, table, warn } from "../output.ts";
import { profileWarnings } from "./profile-warnings.ts";

interface SetFlags extends JsonFlags {
  allow?: string[];
  deny?: string[];
  pin?: string[];
  approval?: string[];
  /** The gateway checks it. */
  discovery?: DiscoveryMode;
  rateLimit?: string;
  model?: string[];
  description?: string;
}

export async function set(name: string, flags: SetFlags): Promise<void> {
  const { allow, deny, pin: pins, model: models, discovery, description } = flags;
  const json = {
    allow,
    deny,
    pins,
    models,
    discovery,
    description,
    approval: flags.approval && Object.fromEntries(flags.approval.map(markIn)),
    rate_limit: flags.rateLimit === undefined ? undefined : rateIn(flags.rateLimit),
  };
  const { profile, warnings } = await withApi(flags, async (api) => {
    // These only serve the warnings, and a token may lack their scopes: the servers need `call`.
    const [earlier, seen, team] = await Promise.all([
      bodyOf(api.profiles.$get()).catch(() => undefined),
      bodyOf(api.servers.$get()).catch(() => undefined),
      bodyOf(api.users.$get()).catch(() => undefined),
    ]);
    const profile = await bodyOf(api.profiles[":name"].$put({ ...named(name), json }));
    const before = earlier?.profiles.find((other) => other.name === name);
    const servers = seen?.servers.map((server) => server.name);
    return { profile, warnings: profileWarnings(profile, { before, servers, users: team?.users ?? [] }) };
  });
  warnings.forEach(warn);
  if (flags.json) sayJson(profile);
  else say(`Saved the profile "${name}".`);
}

export async function list(flags: JsonFlags): Promise<void> {
  const { profiles } = await withApi(flags, (api) => bodyOf(api.profiles.$get()));
  if (flags.json) return sayJson({ profiles });
  if (profiles.length === 0) return say('No profiles. Add one with "toolyard profile set".');
  const rows = profiles.map(({ name, source, rate_limit: rate, allow, deny, approval = {}, models = [] }) => [
    name,
    source,
    rate ? `${rate.calls}/${rate.seconds}s` : "-",
    [
      `allow ${allow.join(" ") || "nothing"}`,
      ...(deny.length > 0 ? [`deny ${deny.join(" ")}`] : []),
      ...Object.entries(approval).map(([pattern, mode]) => `${mode} ${pattern}`),
      ...(models.length > 0 ? [`models ${models.join(" ")}`] : []),
    ].join("\n"),
  ]);
  say(table([["NAME", "SOURCE", "RATE", "RULES"], ...rows]));
}

export async function remove(name: string, flags: JsonFlags): Promise<void> {
  await withApi(flags, (api) => api.profiles[":name"].$delete(named(name)));
  say(`Removed "${name}". Whoever is bound to it now sees nothing.`);
}

function rateIn(text: string): { calls: number; seconds: number } {
  const [, calls, per = "60"] = /^(\d+)(?:\/(.+))?$/.exec(text.trim()) ?? [];
  if (calls === undefined)
    throw new UsageError("--rate-limit takes calls a minute, or calls/duration such as 1000/1h.");
  return {
    calls: Number(calls),
    seconds: secondsIn(per.replace(/^(?=\D)/, "1"), "The duration in --rate-limit"),
  };
}

function markIn(text: string): [pattern: string, mode: ApprovalMode] {
  const [, pattern = text, mode = "prompt"] = /^(.*)=([^=]*)$/s.exec(text) ?? [];
  if (mode === "prompt" || mode === "auto") return [pattern, mode];
  throw new UsageError(`--approval takes a pattern, then =prompt or =auto, not "=${mode}".`);
}
