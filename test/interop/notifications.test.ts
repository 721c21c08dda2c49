// @module-tag cross-replica
import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { ONE_PROCESS, openWire, textOf } from "../e2e/harness.ts";
import {
  ERAS,
  openListener,
  SERVER_KINDS,
  sharedToolyardWithShowcase,
  toolyardWithShowcase,
} from "../e2e/pairings.ts";
import { scratch } from "../fixtures/scratch.mjs";

const LOG_LEVEL = "io.modelcontextprotocol/logLevel";

describe.each(SERVER_KINDS)("a $era $transport server's", (server) => {
  const shared = sharedToolyardWithShowcase(server);

  test("progress and logs reach the caller, under its own token and level", async () => {
    const { mcp } = shared;
    for (const era of ERAS) {
      const wire = await openWire(era, mcp);
      if (era === "legacy") await wire.result("logging/setLevel", { level: "warning" });
      const _meta = { progressToken: "mine", ...(era === "modern" && { [LOG_LEVEL]: "warning" }) };
      const received = [];

      await wire.result(
        "tools/call",
        { name: "show__work", _meta },
        { onMessage: ({ params }) => received.push(params) },
      );

      expect(received, era).toEqual([
        { progressToken: "mine", progress: 1, total: 2 },
        { level: "error", data: "a worry" },
        { progressToken: "mine", progress: 2, total: 2 },
      ]);
    }
  });

  test("call is cancelled in the way of either era", async () => {
    const { mcp } = shared;
    for (const era of ERAS) {
      const wire = await openWire(era, mcp);
      const logFile = scratch()(era);
      const leaving = new AbortController();
      const cancel = {
        legacy: () => wire.post({ method: "notifications/cancelled", params: { requestId: 7 } }),
        modern: () => leaving.abort(),
      };
      const params = { name: "show__hang", arguments: { logFile }, _meta: { progressToken: 1 } };
      const options = { id: 7, signal: leaving.signal, onMessage: cancel[era] };

      expect(await wire.request("tools/call", params, options).catch(() => undefined)).toBeUndefined();
      await expect.poll(() => existsSync(logFile)).toBe(true);
    }
  });

  test("list changes are announced in both eras and on both routes, once the new list is there", async () => {
    const { mcp, call } = await toolyardWithShowcase({ ...server, isolation: "shared" }, ONE_PROCESS);
    const routes = ERAS.flatMap((era) => [mcp, `${mcp}/servers/show`].map((url) => openListener(era, url)));
    const listeners = await Promise.all(routes);
    for (const kind of ["tools", "prompts", "resources"]) {
      expect(textOf(await call("show__add", { kind }))).toBe("added");
      for (const { wire, received } of listeners) {
        await expect
          .poll(() => received.map(({ method }) => method))
          .toContain(`notifications/${kind}/list_changed`);
        expect(JSON.stringify(await wire.result(`${kind}/list`))).toContain("added");
      }
    }
  });

  test("resource updates reach the subscribers, and nobody else", async () => {
    const { mcp } = await toolyardWithShowcase({ ...server, isolation: "session" });
    for (const era of ERAS) {
      const { wire, received } = await openListener(era, mcp, ["note://readme"]);

      await wire.call("show__touch", { uri: "note://only-show" });
      await wire.call("show__touch", { uri: "note://readme" });

      await expect
        .poll(() => received)
        .toMatchObject([{ method: "notifications/resources/updated", params: { uri: "note://readme" } }]);
    }
  });
});
