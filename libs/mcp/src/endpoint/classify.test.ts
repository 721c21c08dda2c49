import { classifyInboundRequest } from "@modelcontextprotocol/server";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Meta } from "../eras.ts";
import { classify } from "./classify.ts";

const ODD = fc.constantFrom(null, true, 1.5, 2 ** 53, -1, "", [], {}, "2026-07-28");
const mostly = (usual) => fc.oneof({ arbitrary: usual, weight: 8 }, { arbitrary: ODD, weight: 1 });
const sometimes = (rare) => fc.option(rare, { nil: undefined, freq: 2 });
const token = mostly(fc.constantFrom(7, "seven"));
const meta = fc.record({
  progressToken: sometimes(token),
  "example.com/own": sometimes(ODD),
  [Meta.version]: sometimes(sometimes(ODD)),
  "io.modelcontextprotocol/related-task": sometimes(sometimes(ODD)),
});
const request = fc.record({
  jsonrpc: mostly(fc.constant("2.0")),
  id: fc.option(token, { nil: undefined }),
  method: mostly(fc.constantFrom("tools/call", "initialize")),
  params: fc.option(mostly(fc.record({ _meta: sometimes(mostly(meta)) })), { nil: undefined }),
  result: sometimes(sometimes(ODD)),
});

test("every request gets the era or the refusal that the SDK would give it", () => {
  const versions = fc.constantFrom(undefined, "2025-11-25", "2024-11-05", "2026-07-28", "odd");
  const kinds = new Set();
  fc.assert(
    fc.property(request, versions, (made, version) => {
      const body = JSON.parse(JSON.stringify(made));
      const { kind } = classifyInboundRequest({ httpMethod: "POST", protocolVersionHeader: version, body });
      kinds.add(kind);
      return classify(body, { "mcp-protocol-version": version }).kind === kind;
    }),
    { seed: 1, numRuns: 2000 },
  );
  expect([...kinds]).toEqual(expect.arrayContaining(["legacy", "reject"]));
});
