import { showsServer, suggest } from "@toolyard/catalog";
import { shellWord } from "@toolyard/config";

interface Profile {
  name: string;
  allow: string[];
  deny: string[];
  pins: string[];
  approval?: Record<string, string>;
  rate_limit?: object;
}

interface WarningContext {
  /** The profile that this one replaces. */
  before?: Profile;
  /** Absent if they could not be listed. */
  servers?: string[];
  users: Array<{ name: string; role: string; profile?: string }>;
}

/** Warnings about effects of a newly saved profile that its author may not expect. */
export function profileWarnings(profile: Profile, { before, servers, users }: WarningContext): string[] {
  const { allow, deny, pins, approval = {} } = profile;
  const patterns = new Set([...allow, ...deny, ...pins, ...Object.keys(approval)]);
  return [
    ...(servers ? [...patterns].flatMap((pattern) => unmatchedPatternWarning(pattern, servers) ?? []) : []),
    ...(before ? liftedLimits(before, profile) : unboundMembers(profile, users)),
  ];
}

function unmatchedPatternWarning(pattern: string, servers: string[]): string | undefined {
  const isMatched = servers.some((server) => showsServer({ allow: [pattern], deny: [] }, server));
  if (isMatched || /^\*(\/|$)/.test(pattern)) return undefined;
  // Clients show a tool as server__tool, so that is what people type.
  const server = servers.find((name) => pattern.startsWith(`${name}__`));
  const advice = server
    ? ` Write it as "${server}/${pattern.slice(server.length + 2)}".`
    : suggest(pattern.split("/")[0] ?? "", servers);
  return `"${pattern}" matches no server that you can see.${advice}`;
}

/** A flag that is left out goes back to its default, which is no limit. */
function liftedLimits(before: Profile, after: Profile): string[] {
  const approvalPatterns = ({ approval = {} }: Profile): string[] => Object.keys(approval);
  const lifted = Object.entries({
    "--allow": after.allow.includes("*") && !before.allow.includes("*"),
    "--deny": after.deny.length === 0 && before.deny.length > 0,
    "--approval": approvalPatterns(after).length === 0 && approvalPatterns(before).length > 0,
    "--rate-limit": !after.rate_limit && before.rate_limit,
  }).flatMap(([flag, isLifted]) => (isLifted ? flag : []));
  if (lifted.length === 0) return [];
  return [
    `This replaced the whole of "${after.name}", so its earlier ${lifted.join(" and ")} no longer applies.`,
  ];
}

function unboundMembers({ name }: Profile, users: WarningContext["users"]): string[] {
  const unbound = users.filter(({ role, profile }) => role === "member" && !profile);
  const [first] = unbound;
  if (name !== "default" || !first) return [];
  const who =
    unbound.length > 1 ? `"${first.name}" and ${unbound.length - 1} more have` : `"${first.name}" has`;
  return [
    `Only members who are added from now on get it, and ${who} no profile. Give it with: toolyard user set ${shellWord(first.name)} --profile default`,
  ];
}
