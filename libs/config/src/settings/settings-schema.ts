import { z } from "zod";
import {
  discoveryMode,
  duration,
  httpUrl,
  SECTION,
  seconds,
  unquoted,
  wholeNumber,
  yamlFlag,
  yamlText,
} from "../schema/fields.ts";
import { filterSections } from "./filter-schema.ts";
import { hubSections } from "./hub-schema.ts";
import { providerSections } from "./provider-schema.ts";
import { scriptSections } from "./script-schema.ts";
import { teamSections } from "./team-schema.ts";

const mebibytes = z.preprocess(
  unquoted,
  z.int("must be a whole number of MiB, 1 or more, with no unit").min(1),
);

const host = z
  .string("must be a host name or an IP address, with no scheme or path, such as tools.example.com")
  .regex(/^[\w.:%[\]-]+$/);

const toolNames = z.object(
  {
    separator: z
      .string('must be 1 to 8 letters, digits, _ or -, such as "__"')
      .regex(/^[A-Za-z0-9_-]{1,8}$/)
      .default("__")
      .describe("What goes between the server's name and the tool's."),
    max_length: wholeNumber(16, 128).default(64).describe("The longest tool name that clients are given."),
    on_invalid: z
      .enum(["rename", "skip"], "must be rename or skip")
      .default("rename")
      .describe("Whether an illegal or overlong name gets an alias or is left out."),
  },
  SECTION,
);

const DEFAULT_ACTIVE_TOOLS = 300;

const toolDiscovery = z.object(
  {
    mode: discoveryMode
      .default("auto")
      .describe("Whether clients are sent every tool, or search for them. auto goes by the threshold."),
    strategy: z
      .enum(["auto", "portable", "native"], "must be auto, portable or native")
      .default("auto")
      .describe("For models that Toolyard calls itself. MCP clients always get the portable form."),
    threshold: z
      .preprocess(unquoted, z.int("must be a whole number, 0 or more").min(0))
      .default(24)
      .describe("The most tools that auto sends as a list."),
    max_active_tools: wholeNumber(0, 2000)
      .default(DEFAULT_ACTIVE_TOOLS)
      .overwrite((limit) => limit || DEFAULT_ACTIVE_TOOLS)
      .describe(`The most found tools that a session's list keeps. 0 means ${DEFAULT_ACTIVE_TOOLS}.`),
    learn: yamlFlag.default(true).describe("Whether the search learns from the calls that follow searches."),
    embeddings: z
      .object(
        {
          provider: yamlText.optional().describe("One of the providers. The default is default_provider."),
          model: z.string("must name an embedding model").describe("The embedding model's name."),
          timeout: seconds.default(0.5).describe("Seconds that a search waits for its query's embedding."),
        },
        SECTION,
      )
      .optional()
      .describe("Blends a search by meaning into the search by words."),
  },
  SECTION,
);

const node = z.object(
  {
    approval_mode: z
      .enum(["prompt", "auto"], "must be prompt or auto; yolo can only be given as the flag --yolo")
      .default("prompt")
      .describe("Who decides what the rules do not cover: a person, or the guardian."),
    pass_env: z
      .array(z.string("must be a variable's name"), "must be a list, such as [GH_TOKEN]")
      .default([])
      .describe("Variables that commands inherit, although their names suggest a secret."),
  },
  SECTION,
);

const serve = z.object(
  {
    host: host.default("127.0.0.1").describe("The address to listen on."),
    port: wholeNumber(0, 65_535).default(8090).describe("The port to listen on. 0 picks a free one."),
    public_url: httpUrl.optional().describe("The URL at which clients reach the gateway."),
    allowed_hosts: z
      .array(host, "must be a list, such as [tools.example.com]")
      .default([])
      .describe("Host headers to accept, besides loopback and the public URL's."),
    trusted_proxies: z
      .array(
        z
          .union(
            [z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()],
            "must be an IP address or a range, such as 10.0.0.0/8",
          )
          .refine((range) => !range.endsWith("/0"), "must not be every address"),
        "must be a list, such as [10.0.0.0/8]",
      )
      .default([])
      .describe("The proxies whose X-Forwarded-For gives the audit log a client's address."),
    mcp: node.prefault({}).describe("For a node, which `toolyard serve mcp` runs."),
  },
  SECTION,
);

export const REGISTRY_URL_RULE =
  "must be a URL that starts with http:// or https://, with no user, password or query";

export const registryUrl = z.url({ error: REGISTRY_URL_RULE }).regex(/^https?:\/\/[^/@?#]+(?:\/[^?#]*)?$/);

const registry = z.object(
  {
    url: registryUrl
      .default("https://registry.modelcontextprotocol.io")
      .describe("The registry's base URL. TOOLYARD_REGISTRY_URL overrides it."),
  },
  SECTION,
);

export const settingsSchema = z.object(
  {
    tool_names: toolNames.prefault({}).describe("How tools are named for clients."),
    tool_discovery: toolDiscovery.prefault({}).describe("How clients come by their tools."),
    discovery_timeout: seconds.default(30).describe("Seconds that a server has to start and list its tools."),
    drain_timeout: duration("of 0 or more", (value) => value >= 0)
      .default(25)
      .describe("Seconds that running calls get to finish at shutdown."),
    session_timeout: seconds
      .default(3600)
      .describe(
        "Seconds of silence after which a legacy MCP session ends, and a conversation's connection is closed.",
      ),
    max_session_memory: mebibytes
      .optional()
      .describe(
        "MiB that conversations' processes may hold in one gateway or worker. Default: half of the memory that it has.",
      ),
    storage_quota: mebibytes
      .optional()
      .describe(
        "MiB that one person's jobs may take in the store. Default: an eighth of the store, up to 1,024.",
      ),
    job_timeout: seconds
      .default(3600)
      .describe(
        "Seconds that a job, or a call that keeps reporting progress, may run, unless its server's timeout is longer.",
      ),
    job_retention: seconds
      .default(86_400)
      .describe("Seconds that a job may wait to start, and is kept after its end."),
    serve: serve.prefault({}).describe("Where the gateway listens. Flags and variables override these."),
    registry: registry.prefault({}).describe("The MCP Registry that is searched for servers to add."),
    ...teamSections,
    ...scriptSections,
    ...filterSections,
    ...hubSections,
    ...providerSections,
  },
  'must hold "key: value" lines, with a space after each colon',
);
