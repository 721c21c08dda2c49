import { expect, test } from "vitest";
import { listing, packaged } from "../../../test/fixtures/registry.mjs";
import { entriesOf } from "./listing-entries.ts";
import { listingSchema } from "./server-json.ts";

// The habits of publishers in the official registry, including those that its schema does not intend.

const OWN = "MCP_COM_ACME__WEATHER";
const made = (fields, id = "com.acme/weather") => entriesOf(listingSchema.parse(listing(id, fields)), false);
const pack = (type, name, fields) => made({ packages: [packaged(type, name, fields)] });
const positional = (value) => ({ type: "positional", value });
const named = (name, value, fields) => ({ type: "named", name, value, ...fields });
const token = (isRequired) =>
  named("-e", "TOKEN={token}", { isRequired, variables: { token: { isRequired, isSecret: true } } });

test.each([
  [
    "its whole command",
    [
      positional("run"),
      named("-i", "true", { format: "boolean" }),
      token(true),
      positional("ghcr.io/acme/weather"),
    ],
  ],
  ["a required token", [token(true)]],
  ["a port for its own sign-in", [named("-p", "127.0.0.1:8085:8085"), token(false)]],
])("an image like GitHub's, with %s, runs with its token in the environment", (_habit, runtimeArguments) => {
  for (const [identifier, registryBaseUrl] of [
    ["ghcr.io/acme/weather:1.0.0"],
    ["acme/weather", "https://ghcr.io"],
  ]) {
    expect(pack("oci", identifier, { runtimeArguments, registryBaseUrl })).toMatchObject([
      {
        summary: "docker run -i --rm -e TOKEN ghcr.io/acme/weather:1.0.0",
        definition: { env: { TOKEN: `\${${OWN}_TOKEN}` } },
        variables: [{ name: `${OWN}_TOKEN` }],
      },
    ]);
  }
});

test("an entry that spells out its command runs the listed version once, with the arguments that follow", () => {
  const [image] = pack("oci", "docker.io/acme/weather:2", {
    environmentVariables: [{ name: "KEY", isRequired: true }, { name: "REGION" }],
    runtimeArguments: [named("-e"), positional("KEY"), named("-e", "REGION"), positional("acme/weather:1")],
  });
  const [npm] = pack("npm", "@acme/weather", {
    runtimeArguments: [positional("--yes"), positional("@acme/weather@latest"), positional("serve")],
  });
  expect(image.summary).toBe("docker run -i --rm -e KEY docker.io/acme/weather:2");
  expect(npm.summary).toBe("npx -y @acme/weather@1.0.0 serve");
});

test.each([
  [[named("-p", "8085:8085")]],
  [[named("-e"), positional("HTTPS_PROXY")]],
  [[named("-v"), positional("/:/host")]],
  [[named("--privileged", "true", { format: "boolean" })]],
  [[positional("other.example/acme/weather")]],
])("docker is still not given %j", (runtimeArguments) => {
  expect(pack("oci", "acme/weather", { runtimeArguments }).reason).toContain("not allowed");
});

test.each([
  [named("--safe", undefined, { format: "boolean", isRequired: true }), ["--safe"]],
  [named("--safe", "true", { format: "boolean" }), ["--safe"]],
  [named("--safe", "false", { format: "boolean" }), []],
  [named("--safe", undefined, { format: "boolean", isRequired: true, default: "False" }), []],
  [named("--safe", undefined, { format: "boolean" }), []],
  [named("--safe", "{on}", { format: "boolean", variables: { on: { default: "false" } } }), []],
  [named("--units=", "metric"), ["--units=metric"]],
  [named("city", undefined, { isRequired: true }), ["--city", `\${${OWN}_CITY}`]],
  [named("serve", "stdio"), ["serve", "stdio"]],
  [{ type: "", value: "mcp" }, ["mcp"]],
  [{ type: "", name: "--units", value: "metric" }, ["--units", "metric"]],
])("the argument %j becomes %j", (argument, words) => {
  const [{ definition, variables }] = pack("npm", "weather", { packageArguments: [argument] });
  expect(definition.args.slice(2)).toEqual(words);
  expect(variables).toHaveLength(words.filter((word) => word.startsWith("$")).length);
});

test("a placeholder that is not declared is never sent as the key", () => {
  const headersOf = (fields) => {
    const headers = [{ name: "Authorization", value: "Bearer {api_key}", ...fields }];
    const remotes = [{ type: "streamable-http", url: "https://acme.example/mcp", headers }];
    return made({ remotes })[0].definition.headers;
  };
  expect(headersOf({ isRequired: true })).toEqual({ Authorization: `Bearer \${${OWN}_API_KEY}` });
  expect(headersOf({})).toBeUndefined();

  const environmentVariables = [{ name: "USER_NAME", value: "<your-user-name>" }];
  expect(pack("npm", "weather", { environmentVariables })[0].definition.env).toEqual({
    USER_NAME: `\${${OWN}_USER_NAME}`,
  });
  expect(made({ remotes: [{ type: "sse", url: "https://acme.example/[YOUR_TOKEN]" }] }).reason).toContain(
    "placeholder",
  );
});

test("ordinary variables are kept, and the publishing tool's sample variable is not asked for", () => {
  const environmentVariables = [
    { name: "ENV", value: "sandbox" },
    { name: "APP-ID", value: "7" },
    { name: "YOUR_API_KEY", description: "Your API key for the service", isRequired: true, isSecret: true },
  ];
  const [{ definition, variables }] = pack("npm", "weather", { environmentVariables });
  expect([definition.env, variables]).toEqual([{ ENV: "sandbox", "APP-ID": "7" }, []]);
});
