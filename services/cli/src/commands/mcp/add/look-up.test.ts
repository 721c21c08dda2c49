import { expect, test } from "vitest";
import { isLookUp } from "./look-up.ts";

test.each([
  "playwright",
  "dev",
  "@playwright/mcp",
  "tool@1.2.3",
  "io.github.ada/wx",
  "com.acme/wx#docker",
  "ai.exa/exa",
])("%s is looked up", (word) => expect(isLookUp(word)).toBe(true));

test.each([
  "https://a.example/mcp",
  "mcp.example.com/mcp",
  "example.com",
  "devbox:8080/mcp",
  "10.0.0.1/mcp",
  "${URL}",
  "",
])("%j is taken for a URL", (word) => expect(isLookUp(word)).toBe(false));
