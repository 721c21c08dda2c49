import { parsePayload } from "@toolyard/base";
import fc from "fast-check";
import { expect, test } from "vitest";
import { operationOf } from "../describe.fixture.ts";
import { InvalidArguments } from "./invalid-arguments.ts";

const VALUES = ["blue", ["blue", "black"], { R: 100, G: 200 }];
const withBody = (type, schema, encoding) => ({ requestBody: { content: { [type]: { schema, encoding } } } });

// The specification's table of styles, for a string, an array and an object.
test.each([
  ["path", "simple", false, ["blue", "blue,black", "R,100,G,200"]],
  ["path", "simple", true, ["blue", "blue,black", "R=100,G=200"]],
  ["path", "label", false, [".blue", ".blue,black", ".R,100,G,200"]],
  ["path", "label", true, [".blue", ".blue.black", ".R=100.G=200"]],
  ["path", "matrix", false, [";color=blue", ";color=blue,black", ";color=R,100,G,200"]],
  ["path", "matrix", true, [";color=blue", ";color=blue;color=black", ";R=100;G=200"]],
  ["query", "form", false, ["color=blue", "color=blue,black", "color=R,100,G,200"]],
  ["query", "form", true, ["color=blue", "color=blue&color=black", "R=100&G=200"]],
  ["query", "spaceDelimited", false, ["color=blue", "color=blue%20black", "color=R%20100%20G%20200"]],
  ["query", "pipeDelimited", false, ["color=blue", "color=blue%7Cblack", "color=R%7C100%7CG%7C200"]],
  [
    "query",
    "deepObject",
    true,
    ["color=blue", "color%5B0%5D=blue&color%5B1%5D=black", "color%5BR%5D=100&color%5BG%5D=200"],
  ],
  ["header", "simple", true, ["blue", "blue,black", "R=100,G=200"]],
  ["cookie", "cookie", true, ["color=blue", "color=blue; color=black", "R=100; G=200"]],
])("in a %s, the style %s with explode %s", async (location, style, explode, expected) => {
  const parameters = [{ name: "color", in: location, style, explode, schema: {} }];
  const { request } = await operationOf(location === "path" ? "/{color}" : "/", { parameters });

  const written = VALUES.map((color) => {
    const { url, headers } = request({ color });
    return headers.color ?? headers.cookie ?? url.href.replace(/^https:\/\/api\.example\/v1\/\??/, "");
  });

  expect(written).toEqual(expected);
});

test("any text is either refused, or arrives as the one value that it is", async () => {
  const parameters = ["query", "header", "cookie"].map((at) => ({ name: at, in: at, schema: {} }));
  const { request } = await operationOf("/a/{path}/b", { parameters }, { query: { key: "ours" } });
  const piece = fc.constantFrom(
    ...["/", "\\", ".", "..", "%2e", "?", "#", "&key=", "@", ";", "\r\n", " ", "+", "é", "x", "{path}"],
  );
  const text = fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join(""));
  let sent = 0;

  fc.assert(
    fc.property(text, text, (path, other) => {
      let made: ReturnType<typeof request>;
      try {
        made = request({ path, query: other, cookie: other, header: other });
      } catch (error) {
        return void expect(error).toBeInstanceOf(InvalidArguments);
      }
      const { url, headers } = made;
      sent++;
      expect([url.host, ...url.pathname.split("/").map(decodeURIComponent)]).toEqual([
        "api.example",
        "",
        "v1",
        "a",
        path,
        "b",
      ]);
      expect([...url.searchParams]).toEqual([
        ["query", other],
        ["key", "ours"],
      ]);
      expect(headers.cookie.split(/[;=]/).map(decodeURIComponent)).toEqual(["cookie", other]);
      expect(headers.header).not.toMatch(/[\r\n]/);
    }),
    { seed: 1, numRuns: 1000 },
  );
  expect(sent).toBeGreaterThan(400);
});

test("an argument cannot replace what the entry sends, nor say where the request goes", async () => {
  const parameters = [
    ...["X-Key", "Host", "Authorization", "Content-Length"].map((name) => ({
      name,
      in: "header",
      required: true,
    })),
    { name: "key", in: "query", required: true },
    { name: "filter", in: "query", schema: { type: "object" } },
  ];
  const { request } = await operationOf(
    "/",
    { parameters },
    { headers: { "x-key": "ours" }, query: { key: "ours" } },
  );

  expect(request({ filter: null })).toMatchObject({
    headers: { "x-key": "ours" },
    url: { search: "?key=ours" },
  });
  expect(() => request({ "X-Key": "a", Host: "b", key: "c" })).toThrow(
    "Unknown arguments: X-Key, Host, key. It takes filter.",
  );
  expect(() => request({ filter: { key: "theirs" } })).toThrow('must not have the key "key"');
});

test("each wrong argument is named, and a pattern that would take for ever is left to the API", async () => {
  const properties = { count: { type: "integer" }, state: { enum: ["open", "closed"] } };
  const schema = { type: "object", properties, required: ["title"], additionalProperties: false };
  const { request } = await operationOf("/", withBody("application/json", schema));
  const slow = await operationOf("/", withBody("application/json", { type: "string", pattern: "^(a+)+$" }));

  expect(() => request({ body: { count: "1", state: "new", other: 1 } })).toThrow(
    /^body: .*"title".*\nbody.count: .*"integer".*\nbody.state: .*"open","closed".*\nbody.other: There is no such field.$/,
  );
  expect(() => request({ title: "a" })).toThrow('go inside "body"');
  expect(slow.request({ body: `${"a".repeat(50)}!` }).body).toHaveLength(53);
});

test("numbers keep their digits in a path, a query and a body", async () => {
  const parameters = [
    { name: "id", in: "path", schema: { type: "integer" } },
    { name: "q", in: "query" },
  ];
  const { request } = await operationOf("/{id}", { parameters, ...withBody("application/json", {}) });

  const { url, body } = request(parsePayload('{"id":9007199254740993,"q":1.10,"body":{"n":1e400}}'));

  expect([url.href, `${body}`]).toEqual(["https://api.example/v1/9007199254740993?q=1.10", '{"n":1e400}']);
});

test("forms, files and bytes are sent as a parser of forms reads them", async () => {
  const parsed = ({ body, headers }) => new Response(body, { headers }).formData();
  const form = await operationOf(
    "/",
    withBody("application/x-www-form-urlencoded", {}, { card: { style: "deepObject" } }),
  );
  const file = { type: "string", format: "binary" };
  const properties = { file, more: { type: "array", items: file } };
  const upload = await operationOf("/", withBody("multipart/form-data", { properties }));
  const bytes = await operationOf("/", withBody("image/png"));

  expect([
    ...(await parsed(form.request({ body: { a: ["1 +", "&"], card: { at: { city: "é" } }, o: { n: 1 } } }))),
  ]).toEqual([
    ["a", "1 +"],
    ["a", "&"],
    ["card[at][city]", "é"],
    ["o", '{"n":1}'],
  ]);
  const named = { base64: "AP8=", filename: "a.bin", contentType: "image/png" };
  const parts = await parsed(
    upload.request({ body: { file: named, more: ["AA==", "AQ"], note: "a\nb", meta: { n: 1 } } }),
  );
  expect([parts.get("note"), parts.get("meta"), parts.getAll("more").length]).toEqual(["a\nb", '{"n":1}', 2]);
  expect(parts.get("file")).toMatchObject({ name: "a.bin", type: "image/png" });
  expect([...new Uint8Array(await parts.get("file").arrayBuffer())]).toEqual([0, 255]);
  expect([...bytes.request({ body: "AP8=" }).body]).toEqual([0, 255]);
  expect(() => bytes.request({ body: "plain text" })).toThrow("body: It must be in base64.");
});
