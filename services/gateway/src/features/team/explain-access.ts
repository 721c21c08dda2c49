import { z } from "@hono/zod-openapi";
import { matchGranted, matchServer } from "@toolyard/catalog";
import {
  applicableRules,
  markedApprovals,
  type Restriction,
  type ToolUse,
  triggeredRules,
} from "../../core/calls/restrictions.ts";
import { NO_ACCESS, type Profile } from "../../core/identity/profiles.ts";

const EFFECTS = ["allow", "deny", "prompt", "auto"] as const;

const Reason = z.object({
  effect: z
    .enum([...EFFECTS, "filter"])
    .describe("A filter is only named. It is not run, and does not change the verdict."),
  profile: z.string().optional(),
  pattern: z.string().optional(),
  when: z.string().optional().describe("The condition, if this is a rule on arguments."),
  text: z.string().describe("The same, as a sentence."),
});

type Reason = z.infer<typeof Reason>;

export const Explanation = z
  .object({
    verdict: z
      .enum([...EFFECTS, "depends"])
      .describe("It is depends if no arguments were given, and a rule on them could change it."),
    reasons: z.array(Reason),
    note: z.string().optional().describe("Says so if the server has no such tool."),
  })
  .openapi("AccessExplanation");

export type Explanation = z.infer<typeof Explanation>;

const STRICTEST_FIRST = ["deny", "prompt", "auto", "allow"] as const;
const VERBS = {
  allow: "allows",
  deny: "denies",
  prompt: "asks a person to approve",
  auto: "asks the guardian to approve",
};

export function refusedBecause(text: string): Explanation {
  return { verdict: "deny", reasons: [{ effect: "deny", text }] };
}

/** `use.profiles` are the person's profiles as they were written, before what they allow is added up. */
export async function explainAccess(use: ToolUse, isOwnNode: boolean, args: unknown): Promise<Explanation> {
  const certain = [
    ...grants(use, isOwnNode),
    ...use.profiles.flatMap((profile) => matching(use, profile, "deny", profile.deny)),
    ...markedApprovals(use).flatMap(({ profile, effect }) => {
      const marked = Object.entries(profile.approval ?? {});
      return matching(
        use,
        profile,
        effect,
        marked.flatMap(([pattern, mode]) => (mode === effect ? pattern : [])),
      );
    }),
    ...(args === undefined ? [] : (await triggeredRules(use, args)).map(ruleReason)),
  ];
  const verdict = STRICTEST_FIRST.find((effect) => certain.some((one) => one.effect === effect)) ?? "deny";
  const possible = args === undefined && verdict !== "deny" ? applicableRules(use).map(ruleReason) : [];
  const filters = verdict === "deny" ? [] : use.profiles.flatMap(filterReason);
  return {
    verdict: possible.length > 0 ? "depends" : verdict,
    reasons: [...certain, ...possible, ...filters],
  };
}

function grants(use: ToolUse, isOwnNode: boolean): Reason[] {
  const { profiles, principal } = use;
  if (isOwnNode) return [{ effect: "allow", text: "It is their own node." }];
  if (profiles.length === 0)
    return [{ effect: "allow", text: "An admin with no profile may use everything." }];
  if (principal.profiles.includes(NO_ACCESS))
    return [{ effect: "deny", text: "They have no profile, or one of their profiles has been removed." }];
  const allowing = profiles.flatMap((profile) => matching(use, profile, "allow", profile.allow));
  const names = profiles.map(({ name }) => `"${name}"`).join(" or ");
  return allowing.length > 0 ? allowing : [{ effect: "deny", text: `Nothing in ${names} allows it.` }];
}

/** The first of the patterns that matches the tool. */
function matching(
  { server, tool }: ToolUse,
  { name }: Profile,
  effect: keyof typeof VERBS,
  patterns: string[],
): Reason[] {
  const match = effect === "allow" ? matchGranted : matchServer;
  const pattern = patterns.find((one) => match([one], server).matches(tool.name));
  if (pattern === undefined) return [];
  return [{ effect, profile: name, pattern, text: `Profile "${name}" ${VERBS[effect]} ${pattern}` }];
}

function ruleReason({ profile: { name }, effect, rule, error }: Restriction): Reason {
  const { tool: pattern, when } = rule ?? {};
  const text =
    error === undefined
      ? `Profile "${name}" ${VERBS[effect]} ${pattern} when ${when}`
      : `Profile "${name}" denies it, because the rule ${when} cannot be evaluated: ${error}`;
  return { effect, profile: name, pattern, when, text };
}

function filterReason({ name, filters }: Profile): Reason[] {
  const { secrets, patterns = [], webhooks = [] } = filters ?? {};
  const parts = [
    ...(secrets ? [`credentials (${secrets})`] : []),
    ...patterns.map((pattern) => `the pattern "${pattern.name}" (${pattern.then})`),
    ...webhooks.map((webhook) => `the webhook "${webhook}"`),
  ];
  const text = `Profile "${name}" has filters on calls and results: ${parts.join(", ")}`;
  return parts.length > 0 ? [{ effect: "filter", profile: name, text }] : [];
}
