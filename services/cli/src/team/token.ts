import { bodyOf, identified, type JsonFlags, withApi } from "../api-client.ts";
import { secondsIn } from "../duration.ts";
import { UsageError } from "../exit.ts";
import { complain, say, sayJson, table, warn } from "../output.ts";

type Scope = "call" | "approve" | "admin";

interface CreateFlags extends JsonFlags {
  user?: string;
  service?: string;
  scope?: string[];
  profile?: string;
  expiresIn?: string;
  label?: string;
}

export async function create(flags: CreateFlags): Promise<void> {
  const { user, service, profile, label } = flags;
  // The gateway checks them.
  const scopes = flags.scope?.flatMap((list) => list.split(",")).map((scope) => scope.trim() as Scope);
  const expiresIn = flags.expiresIn === undefined ? undefined : secondsIn(flags.expiresIn, "--expires-in");
  const made = await withApi(flags, (api) =>
    bodyOf(api.tokens.$post({ json: { user, service, scopes, profile, expiresIn, label } })),
  );
  made.warnings.forEach(warn);
  if (flags.json) return sayJson(made);
  say(made.token);
  if (made.scopes.join() === "call")
    complain('An AI client sends it to the gateway\'s /mcp, as "Authorization: Bearer <token>".');
  complain(`It will not be shown again. To revoke it: toolyard token revoke ${made.id}`);
}

export async function list(flags: JsonFlags): Promise<void> {
  const { tokens } = await withApi(flags, (api) => bodyOf(api.tokens.$get()));
  if (flags.json) return sayJson({ tokens });
  if (tokens.length === 0) return say('No tokens. Make one with "toolyard token create".');
  const rows = tokens.map(({ id, user, service, scopes, profile = "-", expiresAt = "never", label = "" }) => [
    id,
    service === undefined ? (user ?? "-") : `service:${service}`,
    scopes.join(","),
    profile,
    expiresAt,
    label,
  ]);
  say(table([["ID", "OWNER", "SCOPES", "PROFILE", "EXPIRES", "LABEL"], ...rows]));
}

export async function revoke(id: string, flags: JsonFlags): Promise<void> {
  if (id.startsWith("ty_"))
    throw new UsageError('Give the token\'s id, which "toolyard token list" shows, and not the token.');
  await withApi(flags, (api) => api.tokens[":id"].$delete(identified(id)));
  say(`Revoked ${id}.`);
}
