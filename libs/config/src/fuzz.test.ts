import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { parse as parseJsonc } from "jsonc-parser";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { damaged, FUZZING, fuzz, mutatedJson, oddText } from "../../../test/support/fuzzing.ts";
import { replaceReferences } from "./environment/references.ts";
import { scratchPath } from "./files/scratch.fixture.ts";
import {
  ConfigError,
  fillInputs,
  keyVariablesIn,
  maskDefinition,
  mergeServers,
  parseNewServer,
  parseServers,
  personalSecretsOf,
  readImport,
  readSettings,
  resolveTarget,
  type ServerConfig,
  unmaskDefinition,
} from "./index.ts";

const SAMPLES = new URL("samples/", import.meta.url);
const sample = (name: string): string => readFileSync(new URL(name, SAMPLES), "utf8");

const REFERENCES = ["${", "}", "${A}", "${A:-", ":-", "$A", "${env:", "${user:", "${/}", "${toString}", "A"];
const SECRETS = ["://", "http://", "@", ":", "?", "=", "&", "--token ", "key=", "Bearer ", "sk-"];
const JSONC = [..."{}[]:,", "{]", "[}", "/*", "*/", "//", '"mcpServers":', '"a":{"command":"x"},', "1e999"];
const YAML = [..."{}[],#|>", "- ", "? ", ": ", "  ", "&a ", "*a", "<<: ", "---\n", "~", ".inf", ".nan"];
const TAGGED = [
  "!!binary ",
  "!!set ",
  "!!omap ",
  "!!timestamp ",
  "&b [*b]",
  "&c {c: *c}",
  "%YAML 1.1\n---\n",
];

const ENTRIES = [
  {
    command: "npx",
    args: ["-y", "x", "--token", "${A}", 1],
    env: { K: "${user:K:-k}", N: 2 },
    cwd: "${PWD}",
  },
  { command: "run it", type: "stdio", isolation: "shared", timeout: 5, includeTools: ["a"], spares: 1 },
  { url: "https://u:p@example.com/${A}/sse?k=v", headers: { "X-Key": "Bearer ${A:-b}" }, disabled: false },
  { url: "https://example.com", oauth: { client_id: "c", scopes: ["a"], grant: "shared" } },
];

/** Any other error than ours fails the test. */
async function outcomeOf(work: () => unknown): Promise<string> {
  try {
    await work();
    return "read";
  } catch (error) {
    if (error instanceof ConfigError) return "refused";
    throw error;
  } finally {
    expect(Object.keys(Object.prototype)).toEqual([]);
  }
}

function use(config: ServerConfig): void {
  personalSecretsOf(config);
  resolveTarget(config, { env: { A: "a" }, cwd: SAMPLES.pathname, workspace: SAMPLES.pathname });
}

const BOTH = ["read", "refused"];

test("any mcp.json is read or refused, and each entry can be masked and restored", FUZZING, async () => {
  const hosts = readdirSync(SAMPLES).filter((name) => name.endsWith(".json"));
  const files = fc.oneof(
    damaged(fc.constantFrom(...hosts.map(sample)), [...JSONC, ...REFERENCES]),
    mutatedJson(
      ENTRIES.map((entry) => ({ mcpServers: { s: entry } })),
      [...REFERENCES, ...SECRETS],
    ),
  );
  await fuzz(files, { runs: 200, outcomes: BOTH }, (text) =>
    outcomeOf(() => {
      const { entries } = parseServers(text, "mcp.json");
      for (const { definition } of entries) {
        expect(unmaskDefinition(maskDefinition(definition), definition)).toBe(definition);
      }
      for (const { config } of entries) if (config) use(config);
    }),
  );
});

test("any client's config is imported or refused", FUZZING, async () => {
  const hosts = readdirSync(SAMPLES).filter((name) => !name.endsWith(".yaml"));
  const files = fc.oneof(
    damaged(fc.constantFrom(...hosts.map(sample)), [...JSONC, ...REFERENCES]),
    mutatedJson(
      ["zed.json", "opencode.json", "gemini.json"].map((name) => parseJsonc(sample(name))),
      REFERENCES,
    ),
  );
  await fuzz(files, { runs: 200, outcomes: BOTH }, (text) =>
    outcomeOf(async () => {
      const { servers } = await readImport(text, { file: "config" });
      for (const { name, definition, inputs, error } of mergeServers(servers, true)) {
        if (!error) expect(() => parseNewServer(name, fillInputs(definition, inputs))).not.toThrow();
      }
    }),
  );
});

test("any config.yaml is read or refused", FUZZING, async () => {
  const file = scratchPath("config.yaml");
  const sections = sample("config.yaml").split(/^(?=\w)/m);
  const files = fc.oneof(
    damaged(fc.constantFrom(...sections), [...YAML, ...TAGGED]),
    mutatedJson(
      sections.slice(1).map((section) => parse(section)),
      [...REFERENCES, ...SECRETS],
    ),
  );
  await fuzz(files, { runs: 120, outcomes: BOTH }, (text) => {
    writeFileSync(file, text);
    return outcomeOf(async () => keyVariablesIn((await readSettings(file, {})).settings));
  });
});

test("the references in any text are those that the syntax describes", FUZZING, async () => {
  const syntax = /\$\{(?:env:|user:)?(?:[A-Za-z_]\w*|\/)(?::-[^}]*)?\}|^\$[A-Z_][A-Z0-9_]*(?=$|[/\\])/g;
  const texts = fc.array(oddText(REFERENCES), { maxLength: 6 }).map((parts) => parts.join("").slice(0, 500));
  await fuzz(texts, { runs: 500, outcomes: ["some", "none"] }, (text) => {
    const marked = replaceReferences(text, "braced-or-bare", ({ source }) => `<${source}>`);
    expect(marked).toBe(text.replace(syntax, "<$&>"));
    return marked === text ? "none" : "some";
  });
});
