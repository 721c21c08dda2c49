import { z } from "zod";
import {
  discoveryMode,
  positiveInteger,
  resultTokens,
  SECTION,
  seconds,
  yamlFlag,
  yamlText,
} from "../schema/fields.ts";
import { filtersSchema } from "./filter-schema.ts";

export const PROFILE_NAME = /^\w[\w.-]{0,63}$/;

/** The stricter mode comes first. */
const APPROVAL_MODES = ["prompt", "auto"] as const;
export type ApprovalMode = (typeof APPROVAL_MODES)[number];

const text = yamlText.trim().min(1);
const shortText = text.max(500, "must have at most 500 characters");
export const patterns = z
  .array(shortText, 'must be a list of at most 2000 patterns, such as ["github/*"]')
  .max(2000);

const argumentRule = z.strictObject(
  {
    tool: shortText.describe("A pattern of server/tool."),
    when: text
      .max(2000, "must have at most 2000 characters")
      .describe(
        "A condition in CEL, over args, user and tool. If it cannot be evaluated, the call is denied.",
      ),
    // biome-ignore lint/suspicious/noThenProperty: users write this key, and it is never a function.
    then: z.enum(["deny", ...APPROVAL_MODES], "must be deny, prompt or auto"),
  },
  `must hold tool, when and then, such as { tool: "github/*", when: "args.owner != 'acme'", then: deny }`,
);

export type ArgumentRule = z.infer<typeof argumentRule>;

const approverNames = z.array(shortText, "must be a list of at most 20 names").max(20).default([]);

const approversSchema = z.strictObject(
  {
    users: approverNames.describe("These people may decide."),
    profiles: approverNames.describe("So may anyone who has one of these profiles."),
    self: yamlFlag.default(false).describe("Whether callers may approve their own calls."),
  },
  "must hold users, profiles or self, such as { profiles: [leads] }",
);

export type Approvers = z.infer<typeof approversSchema>;

/** The object is strict, since ignoring a misspelt "deny" would allow what it forbids. */
export const profileSchema = z.strictObject(
  {
    description: shortText.optional(),
    allow: patterns.default(["*"]).describe("Patterns of server/tool. The default is everything."),
    deny: patterns.default([]).describe("Patterns that win over allow."),
    pins: patterns.default([]).describe("Patterns of the tools that are never deferred."),
    approval: z
      .record(shortText, z.enum(APPROVAL_MODES, "must be prompt or auto"), {
        error: (issue) =>
          issue.code === "invalid_key"
            ? "must be a pattern of 1 to 500 characters"
            : 'must give a mode for each pattern, such as { "github/delete_*": prompt }',
      })
      .refine((marks) => Object.keys(marks).length <= 2000, "must have at most 2000 patterns")
      .optional()
      .describe("The tools whose calls a person (prompt) or the guardian (auto) must approve, by pattern."),
    rules: z
      .array(argumentRule, "must be a list of at most 200 rules")
      .max(200)
      .optional()
      .describe("Denies calls, or asks for their approval, by their arguments."),
    approvers: approversSchema
      .optional()
      .describe("Who decides this profile's approvals, besides the admins."),
    filters: filtersSchema
      .optional()
      .describe("Masks, holds or refuses calls and results, by what is in them."),
    models: patterns
      .optional()
      .describe("Patterns of the provider/model that may be chatted with. The default is none."),
    discovery: discoveryMode.optional().describe("Replaces tool_discovery.mode."),
    scripts: yamlFlag.optional().describe("Whether callers may send scripts of their own. Default: true."),
    max_result_tokens: resultTokens
      .optional()
      .describe("A larger result is kept, and the model is given its beginning and a handle."),
    rate_limit: z
      .strictObject(
        {
          calls: positiveInteger,
          seconds: seconds.refine((value) => value <= 86_400, "must be at most 86400").default(60),
        },
        "must hold calls and seconds, such as { calls: 100, seconds: 60 }",
      )
      .optional()
      .describe("How many calls each person may make in that time."),
  },
  {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? `has no key "${issue.keys[0]}"; the keys are description, allow, deny, pins, approval, rules, approvers, filters, models, discovery, scripts, max_result_tokens and rate_limit`
        : SECTION,
  },
);

export type ProfileRules = z.infer<typeof profileSchema>;

const group = z
  .strictObject(
    {
      group: text
        .optional()
        .describe('A value of the groups claim, or "*" for everyone whom no other rule matches.'),
      email: text.optional().describe("A verified email address."),
      domain: text.optional().describe("The domain of a verified email address."),
      role: z.enum(["admin", "member"], "must be admin or member").default("member"),
      profile: text.optional(),
    },
    "must hold a group, an email or a domain, and may hold a role and a profile, such as { group: eng, profile: developers }",
  )
  .refine(
    ({ group, email, domain }) => [group, email, domain].filter(Boolean).length === 1,
    "must hold exactly one of group, email and domain",
  );

const oidc = z.object(
  {
    issuer: z
      .url({ protocol: /^https?$/, error: "must be the provider's issuer URL, which starts with https://" })
      .describe("The identity provider, exactly as its tokens name it."),
    audience: text.optional().describe("What a token must be for. The default is the public URL's /mcp."),
    scopes: z.array(text, "must be a list, such as [groups]").default([]).describe("Scopes to ask for."),
    client_id: text.optional().describe("The client through which browsers sign in."),
    client_secret_env: text.optional().describe("The variable that holds that client's secret."),
    groups_claim: text.default("groups").describe("The claim that lists a person's groups."),
    groups: z
      .array(group, "must be a list, such as [{ group: eng, profile: developers }]")
      .default([])
      .describe("Who is let in, and with which role and profiles. With no rules, everyone is a member."),
    user_claim: text
      .optional()
      .describe("The claim that identifies a person. The default suits the provider."),
    confirmation_timeout: seconds
      .default(86_400)
      .describe("Seconds that a person keeps access after the provider last confirmed them."),
    refresh: yamlFlag
      .default(true)
      .describe("Whether a browser's sign-in is refreshed, to confirm the person again."),
  },
  SECTION,
);

export type OidcSettings = z.infer<typeof oidc>;

export const teamSections = {
  profiles: z
    .record(z.string().regex(PROFILE_NAME), profileSchema, {
      error: (issue) =>
        issue.code === "invalid_key"
          ? "must be named with letters, digits, _, . or -, in at most 64 characters"
          : SECTION,
    })
    .default({})
    .describe("Selections of tools, by name, to which people and tokens are bound."),
  auth: z
    .object(
      {
        oidc: oidc.optional().describe("The team's identity provider."),
        authorization_server: z
          .enum(["toolyard", "provider"], "must be toolyard or provider")
          .default("toolyard")
          .describe("Where AI clients are sent to get a token."),
        client_metadata_documents: yamlFlag
          .default(true)
          .describe(
            "Whether a client may identify itself by a URL, which the gateway must then be able to fetch.",
          ),
      },
      SECTION,
    )
    .refine(({ oidc, authorization_server }) => oidc || authorization_server === "toolyard", {
      path: ["authorization_server"],
      error: "can be provider only if auth.oidc names one",
    })
    .prefault({})
    .describe("How people and their clients sign in."),
  audit: z
    .object(
      {
        retention: seconds.default(30 * 86_400).describe("Seconds that an entry is kept."),
        arguments: yamlFlag
          .default(false)
          .describe("Whether calls' arguments are recorded, with what looks secret masked."),
      },
      SECTION,
    )
    .prefault({})
    .describe("The audit log."),
};
