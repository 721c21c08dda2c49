import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { maskDefinition, unmaskDefinition } from "../index.ts";

const MASK = "********";

describe("masking", () => {
  test("literal env and header values go, and references stay", () => {
    const env = { A: "x", B: 5, C: "${T}", D: "$T", E: "${T:-x}", F: "x${T}", G: "" };
    const headers = { A: "Bearer ${env:T}", B: "Bearer x", C: "$T" };
    expect(maskDefinition({ env, headers })).toEqual({
      env: { A: MASK, B: MASK, C: "${T}", D: "$T", E: `\${T:-${MASK}}`, F: MASK, G: "" },
      headers: { A: "Bearer ${env:T}", B: MASK, C: MASK },
    });
  });

  test.each([
    { command: "npx", args: ["-y", "@scope/tool@1.2.3", "/home/me/docs", "--port", 80, "--no-auth", "x"] },
    {
      command: "docker",
      args: ["run", "-e", "API_KEY", "-e", "TOKEN=${TOKEN}", "--token-file", "/t", "a/b:1"],
    },
    { command: "tool", args: ["--token", "$TOKEN", "--header", "Authorization: Bearer ${env:TOKEN}"] },
    { url: "https://example.com:8443/@team/mcp?key=${KEY}", timeout: 5, autoApprove: ["read"] },
    { url: "https://${env:USER}:${env:PASSWORD}@example.com/mcp" },
  ])("%j has nothing to hide", (definition) => {
    expect(maskDefinition(definition)).toEqual(definition);
  });

  test.each([
    { url: "https://me:hunter2@example.com/mcp" },
    { url: "https://hunter2@example.com/mcp" },
    { url: "me:hunter2@example.com" },
    { serverUrl: "https://example.com/mcp?a=1&b=hunter2#c=hunter2" },
    { httpUrl: "${BASE}/mcp?hunter2" },
    { url: "https://example.com/s/hunter2-0123456789abcdefghij/mcp" },
    { url: "${URL:-https://example.com/hunter2}" },
    { command: "tool --token hunter2" },
    { args: ["--api-key", "hunter2"] },
    { args: ["--accessToken=hunter2"] },
    { args: ["API_KEY=a hunter2"] },
    { args: ["-e", "ANY=hunter2"] },
    { args: ["--env=ANY=hunter2"] },
    { args: ["--header", "X-Any: hunter2"] },
    { args: ["--header=X-Any:hunter2"] },
    { args: ["--headers", "X-Any", "hunter2"] },
    { args: ["postgres://me:a/b#c'd@hunter2@db/app"] },
    { args: ["--url=redis://:hunter2@cache"] },
    { args: ["Server=db;User Id=me;Password=hunter2;"] },
    { args: ["jdbc:sqlserver://db;password=hunter2"] },
    { args: ["--config", '{"region":"eu","apiKey":"a hunter2"}'] },
    { args: ["-c", "cd /app && TOKEN=hunter2 tool --secret 'a hunter2'"] },
    { args: ["ghp_hunter2hunter2hunter2"] },
    { args: ["${ANY:-hunter2}"] },
    { args: "--any hunter2" },
    { env: ["A=hunter2"] },
    { auth: { type: "bearer", token: "hunter2" } },
    { transport: { headers: { A: "hunter2" } } },
    "hunter2",
  ])("%j shows no secret, and is restored whole", (definition) => {
    const masked = maskDefinition(definition);
    expect(JSON.stringify(masked)).not.toContain("hunter2");
    expect(unmaskDefinition(masked, definition)).toEqual(definition);
  });

  test("a default inside an argument keeps its reference readable", () => {
    expect(maskDefinition({ args: ["${env:API_KEY:-x}"] })).toEqual({ args: [`\${env:API_KEY:-${MASK}}`] });
  });
});

describe("unmasking", () => {
  const current = {
    command: "tool",
    args: ["--token", "one", "--password", "two"],
    env: { A: "three", B: 4 },
  };

  test("untouched values come back beside edits, even when arguments move", () => {
    const edited = {
      command: "new",
      args: ["-v", "--password", MASK, "--token", MASK],
      env: { B: MASK, C: "five" },
    };
    expect(unmaskDefinition(edited, current)).toEqual({
      command: "new",
      args: ["-v", "--password", "two", "--token", "one"],
      env: { B: 4, C: "five" },
    });
  });

  test.each([
    [{ env: { RENAMED: MASK } }, current, '"env.RENAMED"'],
    [{ args: ["--other", MASK] }, current, '"args[1]"'],
    [{ args: ["--key", MASK] }, { args: ["--key", "a", "--key", "b"] }, '"args[1]"'],
    [{ url: `https://new.example.com/?k=${MASK}` }, { url: "https://example.com/?k=a" }, '"url"'],
    [{ env: { A: MASK } }, undefined, '"env.A"'],
  ])("%j is refused, since its mask has no certain value", (edited, saved, place) => {
    expect(() => unmaskDefinition(edited, saved)).toThrow(`${place} has ${MASK}`);
  });

  test("editing one key of any entry loses nothing", () => {
    const key = fc.constantFrom("command", "args", "env", "headers", "url", "auth");
    const losesNothing = fc.property(fc.dictionary(key, fc.jsonValue()), (definition) => {
      const edited = Object.assign({ description: "Edited" }, maskDefinition(definition));
      expect(unmaskDefinition(edited, definition)).toEqual({ ...definition, description: "Edited" });
    });
    fc.assert(losesNothing, { seed: 1 });
  });
});

// Each is long enough to outlast the test if its cost were the square of its length.
test.each([
  ["schemes", `http://a/${"://".repeat(200_000)}?`, "?k=hunter2", `?k=${MASK}`],
  ["colons in a reference", `http://\${${":".repeat(500_000)}}`, ":hunter2@a", `:${MASK}@a`],
])("a secret is masked after a long run of %s", (_name, start, secret, masked) => {
  const { url } = maskDefinition({ url: start + secret }) as { url: string };
  expect(url.slice(-masked.length)).toBe(masked);
});
