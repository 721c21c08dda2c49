import { z } from "zod";
import { jsonFlag, jsonText, resultTokens, seconds, wholeNumber } from "./fields.ts";
import { oauthSchema } from "./oauth-schema.ts";
import { ISOLATIONS } from "./server-config.ts";

export const POOL_NAME = /^[\w-]{1,64}$/;

const toolNames = z.array(jsonText, 'must be a list of tool names, such as ["search"]');
const scalar = z.union([z.string(), z.number(), z.boolean()], "must be text, a number, true or false");

const transportName = z.enum(
  ["stdio", "http", "streamable-http", "streamableHttp", "streamable_http", "sse"],
  'must be "stdio", "http" or "sse"',
);

function values(example: string): z.ZodRecord<z.ZodString, z.ZodNullable<typeof scalar>> {
  return z.record(z.string(), scalar.nullable(), `must be an object, such as ${example}`);
}

const folders = z.array(jsonText.min(1), 'must be a list of folders, such as ["${HOME}/notes"]');

const sandboxRules = z.strictObject({
  read: folders.optional().describe("Folders that it may read."),
  write: folders.optional().describe("Folders that it may read and change."),
  narrow: jsonFlag
    .optional()
    .describe(
      "`false` keeps the default sandbox, and `read` and `write` then give back paths that it protects, such as an SSH key. Default: true.",
    ),
  network: jsonFlag.optional().describe("`false` takes the network away. Default: true."),
});

export const serverSchema = z
  .object({
    command: jsonText.describe("The program that runs a stdio server. No shell is involved."),
    args: z
      .array(scalar, 'must be a list with one item for each argument, such as ["-y", "package"]')
      .describe("The program's arguments, one item each."),
    env: values('{ "NAME": "value" }').describe("Variables added to the program's environment."),
    envFile: jsonText.describe(
      "A file of NAME=value lines for the program's environment. `env` overrides it.",
    ),
    cwd: jsonText.describe("The program's working directory. Default: Toolyard's."),
    pool: z
      .string('must be 1 to 64 letters, digits, _ or -, such as "files"')
      .regex(POOL_NAME)
      .describe("With Redis, runs the program only on workers that were started with this --pool."),

    sandbox: z
      .union(
        [z.boolean(), sandboxRules],
        'must be false, or an object such as { "read": ["/srv/docs"], "write": [], "network": false }',
      )
      .describe(
        "`false` lifts the sandbox, and an object narrows it. By default the program is kept from Toolyard's own files, the user's keys and start-up files, and other processes.",
      ),
    url: jsonText.describe(
      "The address of an HTTP server. With `openapi`, it replaces the description's servers.",
    ),
    openapi: jsonText.describe("The URL or file of a REST API's OpenAPI or Swagger description."),
    serverUrl: jsonText.describe("Windsurf's spelling of `url`."),
    httpUrl: jsonText.describe("Gemini CLI's spelling of `url`, for Streamable HTTP."),
    headers: values('{ "Authorization": "Bearer ${TOKEN}" }').describe("Headers sent with every request."),
    query: values('{ "api_key": "${KEY}" }').describe("Query parameters sent with every request."),
    oauth: oauthSchema,

    type: transportName.describe(
      "The transport. Default: stdio for a `command`. For a `url`, Streamable HTTP, or legacy SSE if the server speaks only that.",
    ),
    transport: transportName.describe("Another spelling of `type`."),
    transportType: transportName.describe("Cline's spelling of `type`."),

    description: jsonText.describe("What the server is for."),
    disabled: jsonFlag.describe("Keeps the entry without serving it."),
    enabled: jsonFlag.describe("`false` is another spelling of `disabled: true`."),
    includeTools: toolNames.describe(
      "When present, only these tools are served. * stands for any text, and tag:NAME for an OpenAPI tag.",
    ),
    excludeTools: toolNames.describe(
      "Tools that are never served, even if `includeTools` lists them. * stands for any text.",
    ),
    disabledTools: toolNames.describe("Windsurf's spelling of `excludeTools`."),
    always_load: toolNames.describe("Tools that are always listed, never deferred."),
    pin_definitions: jsonFlag.describe(
      "Holds new and changed tools until an admin accepts them. Default: false.",
    ),
    prefix: jsonFlag.describe(
      "`false` keeps the tools' own names, with no server name in front. Default: true.",
    ),
    sampling: jsonFlag.describe("Lets the server ask the client's model for a completion. Default: false."),
    roots: jsonFlag.describe("Lets the server ask for the client's roots. Default: false."),

    timeout: seconds.describe(
      "Seconds that a call may take. Default: MCP_TIMEOUT, else 60 since its last progress.",
    ),
    max_result_tokens: resultTokens.describe(
      "A larger result is kept, and the model is given its beginning and a handle. Default: no budget.",
    ),
    isolation: z
      .enum(ISOLATIONS, 'must be "auto", "fresh", "session" or "shared"')
      .describe(
        "A connection for each conversation (auto), for each call (fresh), for each caller (session), or for all (shared). Default: auto.",
      ),
    spares: wholeNumber(0, 32).describe(
      "Connections started ahead of need. Default: 1 under auto and fresh, else 0.",
    ),
    max_concurrency: wholeNumber(1, 100_000).describe(
      "Calls that run at once. Default: 256, and 16 of those that each take a new process.",
    ),
    max_queue: wholeNumber(0, 100_000).describe("Calls that may wait for their turn. Default: 256."),
    max_sessions: wholeNumber(1, 100_000).describe(
      "Connections kept for conversations. Default: 64 for a stdio server and 1024 for a remote one; 32 under session.",
    ),
    idle_timeout: seconds.describe(
      "Seconds that an unused spare, session connection, or connection that has run only read-only tools is kept. Default: 600.",
    ),
  })
  .partial();

export type Definition = z.infer<typeof serverSchema>;

export const URL_KEYS = ["url", "serverUrl", "httpUrl"] as const;
export const TYPE_KEYS = ["type", "transport", "transportType"] as const;

export function isKnownKey(key: string): boolean {
  return Object.hasOwn(serverSchema.shape, key);
}
