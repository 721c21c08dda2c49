import { expect, test } from "vitest";
import { compilePaths, compileText } from "./describe.fixture.ts";
import { buildRequest } from "./request/build-request.ts";

const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const posting = (schema) => ({ post: { requestBody: { content: { "application/json": { schema } } } } });

async function bodySchemaOf(schema, schemas = {}) {
  const { operations } = await compilePaths({ "/": posting(schema) }, { components: { schemas } });
  return operations[0].tool.inputSchema.properties.body;
}

test("names and annotations follow the operation, whatever the order of the description", async () => {
  const ids = ["cookie", "query"].map((at) => ({ name: "id", in: at }));
  const paths = {
    "/a/{id}": {
      get: { parameters: [...ids, { name: "$top", in: "query" }] },
      delete: { operationId: "a/ｒemove" },
    },
    "/b": {
      put: { operationId: "same" },
      post: { ...posting({}).post, operationId: "same", parameters: [{ name: "body", in: "query" }] },
    },
  };
  const toolsOf = async (given) => (await compilePaths(given)).operations.map(({ tool }) => tool);

  const tools = await toolsOf(paths);

  expect(tools.map(({ name, inputSchema }) => [name, ...Object.keys(inputSchema.properties)])).toEqual([
    ["get_a_id", "id", "query_id", "top", "cookie_id"],
    ["a_remove", "id"],
    [expect.stringMatching(/^same_\w{6}$/)],
    [expect.stringMatching(/^same_\w{6}$/), "query_body", "body"],
  ]);
  expect(tools.map(({ annotations }) => annotations)).toMatchObject([
    { readOnlyHint: true },
    { destructiveHint: true },
    { idempotentHint: true },
    { readOnlyHint: false, idempotentHint: false },
  ]);
  expect(await toolsOf({ "/b": paths["/b"], "/a/{id}": paths["/a/{id}"] })).toEqual([
    ...tools.slice(2),
    ...tools.slice(0, 2),
  ]);
});

test("nullable, allOf, read-only fields, old bounds and cycles become plain JSON Schema", async () => {
  const Base = {
    type: "object",
    required: ["id", "name"],
    properties: { id: { readOnly: true }, name: { type: "string" } },
  };
  const own = {
    size: { type: "integer", minimum: 0, exclusiveMinimum: true, example: 1 },
    state: { type: "string", enum: ["on", 1], nullable: true, pattern: "(?P<x>a)" },
    children: { type: "array", items: ref("Node") },
    tags: { type: "array", required: true, maxItems: "5" },
    owner: { type: "integer", enum: [2 ** 60], default: 2 ** 60 },
  };

  expect(
    await bodySchemaOf(ref("Node"), {
      Base,
      Node: { type: "object", allOf: [ref("Base"), { properties: own }] },
    }),
  ).toEqual({
    type: "object",
    required: ["name"],
    properties: {
      name: { type: "string" },
      size: { type: "integer", exclusiveMinimum: 0 },
      state: { type: ["string", "null"], enum: ["on", "1", null] },
      children: { type: "array", items: { type: "object" } },
      tags: { type: "array", items: {}, maxItems: 5 },
      owner: { type: "integer" },
    },
  });
});

test("components that multiply without end give a schema of bounded size", async () => {
  const level = (next) => ({
    type: "object",
    properties: Object.fromEntries([..."abcdefghij"].map((key) => [key, next])),
  });
  const schemas = Object.fromEntries(
    Array.from({ length: 30 }, (_, index) => [index, level(index < 29 ? ref(index + 1) : {})]),
  );

  const schema = await bodySchemaOf(ref(0), schemas);

  expect(schema.properties.a.properties.b).toEqual({ type: "object" });
  expect(JSON.stringify(schema).length).toBeLessThan(24_000);
});

test("a bad operation costs only itself, with its reason", async () => {
  const { operations, skipped } = await compilePaths({
    "/good": { get: {}, trace: {}, put: null },
    "/lost": posting(ref("Lost")),
    "/file": posting({ $ref: "file:///etc/hostname" }),
    "/private": posting({ $ref: "http://127.0.0.1:1/a.json" }),
    "/../up": { get: {} },
  });

  expect(operations.map(({ tool }) => tool.name)).toEqual(["get_good"]);
  expect(skipped).toEqual([
    "PUT /good was left out, because it is not an object.",
    "TRACE /good was left out, because that method is never sent.",
    "POST /lost was left out, because its $ref to #/components/schemas/Lost names nothing.",
    expect.stringContaining("cannot refer to a local file"),
    expect.stringContaining("http://127.0.0.1:1, which is a private address"),
    "GET /../up was left out, because its path has a . or .. segment.",
  ]);
});

test("Swagger 2.0 in YAML, as an editor on Windows saves it", async () => {
  const text = `swagger: 2.0
basePath: /v2
x-list: &list { in: query, type: array, items: { type: string } }
paths:
  /pets:
    post:
      consumes: [multipart/form-data]
      parameters:
        - { <<: *list, name: csv }
        - { <<: *list, name: multi, collectionFormat: multi }
        - { <<: *list, name: pipes, collectionFormat: pipes }
        - { <<: *list, name: tsv, collectionFormat: tsv }
        - { name: day, in: query, type: string, enum: [2026-01-02] }
        - { name: photo, in: formData, type: file }
`;
  const [operation] = (await compileText(`\uFEFF${text.replaceAll("\n", "\r\n")}`)).operations;
  const list = ["a", "b"];
  const args = { csv: list, multi: list, pipes: list, tsv: list, day: "2026-01-02", body: { photo: "AA==" } };

  const { url, body } = buildRequest(operation, args, new URL(operation.server), { headers: {}, query: {} });

  expect(url.href).toBe(
    "https://api.example/v2/pets?csv=a,b&multi=a&multi=b&pipes=a%7Cb&tsv=a%09b&day=2026-01-02",
  );
  expect(`${body}`).toContain('name="photo"; filename="photo"');
});

test("OpenAPI 3.2 has further methods, and a parameter that is the whole query", async () => {
  const parameters = [{ name: "q", in: "querystring", content: { "application/x-www-form-urlencoded": {} } }];
  const servers = [{ url: "https://{region}.example/v1", variables: { region: { default: "eu" } } }];
  const paths = { "/a": { query: { parameters }, additionalOperations: { COPY: {} } } };

  const { operations } = await compilePaths(paths, { openapi: "3.2.0", servers });

  const [query, copy] = operations;
  const { url, method } = buildRequest(query, { q: { a: "b c" } }, new URL(query.server), {
    headers: {},
    query: {},
  });
  expect([method, url.href, copy.method]).toEqual(["QUERY", "https://eu.example/v1/a?a=b%20c", "COPY"]);
});

test.each([
  ["<!doctype html>", "a web page"],
  ['{ "openapi": ', "neither JSON nor YAML"],
  ["openapi: 4.0.0", "from 3.0 to 3.2"],
  ["", "from 3.0 to 3.2"],
  [Buffer.from("\uFEFFopenapi: 3.0.0", "utf16le"), "not UTF-8"],
])("%j is refused, with the cause", async (text, cause) => {
  await expect(compileText(text)).rejects.toThrow(cause);
});
