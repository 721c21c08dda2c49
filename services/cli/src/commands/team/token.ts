import { bodyOf, type ClientFlags, idParam, withApi } from "../../client/api-client.ts";
import { readAllPages } from "../../client/pages.ts";
import { parseDuration } from "../../options/duration.ts";
import { UsageError } from "../../output/exit.ts";
import { print, printJson, printStderr, table, warn } from "../../output/print.ts";

type Scope = "call" | "approve" | "admin";

interface CreateFlags extends ClientFlags {
  user?: string;
  service?: string;
  scope?: string[];
  profile?: string;
  expiresIn?: string;
  label?: string;
}

export async function create(flags: CreateFlags): Promise<void> {
  const { user, service, profile, label } = flags;
  // The gateway validates the scopes.
  const scopes = flags.scope?.flatMap((list) => list.split(",")).map((scope) => scope.trim() as Scope);
  const expiresIn =
    flags.expiresIn === undefined ? undefined : parseDuration(flags.expiresIn, "--expires-in");
  const made = await withApi(flags, (api) =>
    bodyOf(api.tokens.$post({ json: { user, service, scopes, profile, expiresIn, label } })),
  );
  made.warnings.forEach(warn);
  if (flags.json) return printJson(made);
  print(made.token);
  if (made.scopes.join() === "call")
    printStderr('An AI client sends it to the gateway\'s /mcp, as "Authorization: Bearer <token>".');
  printStderr(`It will not be shown again. To revoke it: toolyard token revoke ${made.id}`);
}

export async function list(flags: ClientFlags): Promise<void> {
  const tokens = await withApi(flags, (api) =>
    readAllPages("tokens", (query) => bodyOf(api.tokens.$get({ query }))),
  );
  if (flags.json) return printJson({ tokens });
  if (tokens.length === 0) return print('No tokens. Make one with "toolyard token create".');
  const rows = tokens.map(
    ({
      id,
      user,
      service,
      scopes,
      profile = "-",
      expiresAt = "never",
      lastUsedAt = "-",
      label = "",
      client,
    }) => [
      id,
      service === undefined ? (user ?? "-") : `service:${service}`,
      scopes.join(","),
      profile,
      expiresAt,
      lastUsedAt,
      client ? `${label} (connected client)` : label,
    ],
  );
  print(table([["ID", "OWNER", "SCOPES", "PROFILE", "EXPIRES", "LAST USED", "LABEL"], ...rows]));
}

export async function revoke(id: string, flags: ClientFlags): Promise<void> {
  if (id.startsWith("ty_"))
    throw new UsageError('Give the token\'s id, which "toolyard token list" shows, and not the token.');
  await withApi(flags, (api) => api.tokens[":id"].$delete(idParam(id)));
  print(`Revoked ${id}.`);
}
