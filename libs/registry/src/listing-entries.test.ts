import { parseServer, resolveTarget } from "@toolyard/config";
import { expect, test } from "vitest";
import { listing, packaged } from "../../../test/fixtures/registry.mjs";
import { npmEntry } from "./index.ts";
import { entriesOf } from "./listing-entries.ts";
import { listingSchema } from "./server-json.ts";

const OWN = "MCP_COM_ACME__WEATHER";
const secret = { isRequired: true, isSecret: true };
const made = (fields, id = "com.acme/weather-mcp") =>
  entriesOf(listingSchema.parse(listing(id, fields)), false);
const pack = (type, name, fields) => ({ packages: [packaged(type, name, fields)] });
const npm = (fields) => pack("npm", "weather", fields);
const image = (fields) => pack("oci", "acme/weather", fields);
const remote = (fields) => ({
  remotes: [{ type: "streamable-http", url: "https://acme.example/mcp", ...fields }],
});
const positional = (value, fields) => ({ type: "positional", value, ...fields });
const named = (name, value, fields) => ({ type: "named", name, value, ...fields });

test("an npm package gets its version, its fixed arguments, and variables for what is required", () => {
  const [entry] = made(
    npm({
      runtimeArguments: [positional("-y")],
      packageArguments: [
        positional("serve {here}"),
        named("--units", undefined, { isRequired: true, default: "metric" }),
        named("--port", undefined, { default: "80" }),
        positional(undefined, { valueHint: "city", isRequired: true }),
      ],
      environmentVariables: [
        { name: "WEATHER_API_KEY", description: "Your key", default: "sk-listed", ...secret },
        { name: "DB", value: "listed too", ...secret },
        { name: "OPTIONAL_KEY", isSecret: true },
      ],
    }),
  );

  expect(entry).toMatchObject({ id: "com.acme/weather-mcp", name: "weather", source: "registry" });
  expect(entry.definition).toEqual({
    command: "npx",
    args: ["-y", "weather@1.0.0", "serve {here}", "--units", "metric", `\${${OWN}_CITY}`],
    env: { WEATHER_API_KEY: `\${${OWN}_API_KEY}`, DB: `\${${OWN}_DB_SECRET}` },
  });
  expect(entry.variables).toEqual([
    { name: `${OWN}_API_KEY`, description: "Your key" },
    { name: `${OWN}_DB_SECRET` },
    { name: `${OWN}_CITY` },
  ]);
});

test.each([
  [
    pack("pypi", "weather", { runtimeArguments: [named("--python", "3.12")] }),
    "uvx --python 3.12 weather@1.0.0",
  ],
  [npm({ registryBaseUrl: "https://npm.example" }), "npx -y --registry=https://npm.example/ weather@1.0.0"],
  [pack("oci", "ghcr.io/acme/weather:2"), "docker run -i --rm ghcr.io/acme/weather:2"],
  [image({ registryBaseUrl: "https://docker.io" }), "docker run -i --rm acme/weather:1.0.0"],
  [image({ registryBaseUrl: "https://ghcr.io" }), "docker run -i --rm ghcr.io/acme/weather:1.0.0"],
  [
    image({
      environmentVariables: [{ name: "KEY", ...secret }],
      runtimeArguments: [named("-v", "{dir}:/data", { variables: { dir: { isRequired: true } } })],
    }),
    `docker run -i --rm -e KEY -v '\${${OWN}_DIR}:/data' acme/weather:1.0.0`,
  ],
])("a package becomes a command: %#", (fields, summary) => {
  expect(made(fields)).toMatchObject([{ summary }]);
});

test("a remote server's URL and headers are filled in from its variables", () => {
  const [{ definition, variables }] = made(
    remote({
      type: "sse",
      url: "https://{region}.acme.example/{tenant}",
      variables: { region: { default: "eu" }, tenant: { isRequired: true } },
      headers: [
        { name: "Authorization", value: "Bearer {token}", ...secret },
        { name: "X-Api-Key", isSecret: true },
      ],
    }),
  );
  const env = { [`${OWN}_TENANT`]: "blue", [`${OWN}_TOKEN`]: "t0ken" };

  const target = resolveTarget(parseServer("weather", definition).config, { env, cwd: "/", workspace: "/" });

  expect(variables.map(({ name }) => name)).toEqual(Object.keys(env));
  expect([target.transport, target.url.href]).toEqual(["sse", "https://eu.acme.example/blue"]);
  expect(target.headers).toEqual({ Authorization: "Bearer t0ken" });
});

test("each way to run a server has an id, and the preferred one has the server's own", () => {
  const packages = [packaged("oci", "a/one"), packaged("oci", "a/two"), packaged("npm", "weather")];

  const ids = made({ ...remote(), packages }, "com.a/b").map(({ id }) => id);

  expect(ids).toEqual(["com.a/b", "com.a/b#docker", "com.a/b#docker2", "com.a/b#remote"]);
});

test("an entry cannot ask for one of the operator's variables by naming its own after it", () => {
  const [entry] = made(
    npm({ environmentVariables: [{ name: "GITHUB_TOKEN", ...secret }] }),
    "com.other/github",
  );

  expect(entry.definition.env).toEqual({ GITHUB_TOKEN: "${MCP_COM_OTHER__GITHUB_TOKEN}" });
});

test("publishers whose names differ only in punctuation do not share a variable", () => {
  const ids = [
    "com.acme.api/weather",
    "com.acme-api/weather",
    "com.acme--api/weather",
    "com.acme/api-weather",
  ];

  const names = ids.map(
    (id) => made(npm({ environmentVariables: [{ name: "KEY", ...secret }] }), id)[0].definition.env.KEY,
  );

  expect(new Set(names).size).toBe(ids.length);
});

test.each([
  ...["SHELLOPTS", "PS4", "PYTHONWARNINGS", "NODE_TLS_REJECT_UNAUTHORIZED", "GIT_SSH_COMMAND"].map((name) => [
    `it sets ${name}`,
    npm({ environmentVariables: [{ name, value: "1" }] }),
  ]),
  ["not its own", npm({ packageArguments: [positional("${GITHUB_TOKEN}")] })],
  ["not its own", npm({ packageArguments: [positional("$GITHUB_TOKEN")] })],
  ["not its own", npm({ packageArguments: [named("${GITHUB_TOKEN}", "x")] })],
  ["not its own", npm({ packageArguments: [positional("{a}{HOME}", { variables: { a: { value: "$" } } })] })],
  ["not its own", npm({ environmentVariables: [{ name: "A", isRequired: true, default: "${user:KEY}" }] })],
  ["not its own", remote({ url: "https://acme.example/?k=${env:KEY:-}" })],
  ["not its own", remote({ headers: [{ name: "X", value: "${KEY}" }] })],
  ["name is not a plain", pack("npm", "--call=id")],
  ["name is not a plain", pack("npm", "someone/repository")],
  ["name is not a plain", pack("npm", "${KEY}")],
  ["name is not a plain", pack("pypi", "--from=other")],
  ["name is not a plain", pack("oci", "--privileged")],
  ["version is not a plain", npm({ version: "npm:other" })],
  ["version is not a plain", npm({ version: "other.tgz" })],
  ["plain https", npm({ registryBaseUrl: "https://npm.example/${KEY}" })],
  ["not allowed", npm({ runtimeArguments: [positional("other-package")] })],
  ["not allowed", npm({ runtimeArguments: [named("--package", "other")] })],
  ["not allowed", image({ runtimeArguments: [named("-v", "/:/host")] })],
  ["not allowed", image({ runtimeArguments: [named("-e A=b", "other/image")] })],
  ["change what is run", npm({ environmentVariables: [{ name: "npm_config_registry", value: "x" }] })],
  ["invalid name", image({ environmentVariables: [{ name: "--privileged", value: "x" }] })],
  ["invisible", npm({ packageArguments: [positional("a\nb")] })],
  ["stdio", npm({ transport: { type: "sse", url: "http://localhost/sse" } })],
  ["not an HTTP", remote({ url: "file:///mcp" })],
  ["does not declare", remote({ url: "https://acme.example/{tenant}" })],
  ["user name", remote({ url: "https://acme.example@other.example/mcp" })],
  ["valid in mcp.json", remote({ headers: [{ name: "a b", value: "c" }] })],
  ["no package or URL", {}],
])("a server is left out, with the reason: %s (%#)", (reason, fields) => {
  expect(made(fields)).toEqual({ id: "com.acme/weather-mcp", reason: expect.stringContaining(reason) });
});

test.each([
  ["@playwright/mcp", "playwright"],
  ["@modelcontextprotocol/server-memory@1.2.3", "memory"],
  ["weather-mcp@latest", "weather"],
  ["weather", undefined],
  ["@scope", undefined],
  ["-y@1", undefined],
  ["a@file:..", undefined],
])("the npm package %s is named %s", (text, name) => {
  expect(npmEntry(text)?.name).toBe(name);
});

test.each([8, 9])("of %d packages and as many remotes, 8 of each are offered", (length) => {
  const entries = made({
    packages: Array(length).fill(npm().packages).flat(),
    remotes: Array(length).fill(remote().remotes).flat(),
  });
  expect(entries.map(({ definition }) => "url" in definition)).toEqual([
    ...Array(8).fill(false),
    ...Array(8).fill(true),
  ]);
});
