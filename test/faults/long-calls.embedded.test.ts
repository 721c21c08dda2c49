import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { fixture, openWire, textOf, toolyard, until } from "../e2e/harness.ts";
import { linesOf, scratch } from "../fixtures/scratch.mjs";
import { startUpstreams } from "../fixtures/upstreams.mjs";

const fastClock = {
  env: { NODE_OPTIONS: `--import=${new URL("../fixtures/fast-clock.mjs", import.meta.url)}` },
  settings: { discovery_timeout: 2400 },
};
/** The gateway sends a keep-alive every 15 s. */
const KEEP_ALIVES_IN_SIX_MINUTES = 24;

test("A3: on a fast clock, calls run for six minutes with or without progress, and keep-alives flow", async () => {
  const file = scratch();
  // The deadline is far off, since a busy machine delays keep-alives and not the deadline.
  const { servers, names } = await startUpstreams({ isolation: "shared", timeout: 2400 });
  const { url, call } = await toolyard({ servers, ...fastClock });
  const args = { logFile: file("log"), gate: file("gate") };
  function stream(wire, name, _meta) {
    const seen = { name, _meta, text: "" };
    const params = { name: `${name}__wait`, arguments: args, _meta };
    seen.ended = wire.post({ id: 1, method: "tools/call", params }).then(async ({ body }) => {
      for await (const text of body.pipeThrough(new TextDecoderStream())) seen.text += text;
      seen.hasEnded = true;
    });
    return seen;
  }
  const wires = [await openWire("legacy", `${url}/mcp`), await openWire("modern", `${url}/mcp`)];
  const streams = wires.flatMap((wire) =>
    names.flatMap((name) => [stream(wire, name), stream(wire, name, { progressToken: "p" })]),
  );
  const plain = names.map((name) => call(`${name}__wait`, args));

  const keepAlives = ({ text }) => text.split(": keep-alive\n").length - 1;
  await until(() => streams.every((seen) => seen.hasEnded || keepAlives(seen) >= KEEP_ALIVES_IN_SIX_MINUTES));
  writeFileSync(args.gate, "");

  for (const seen of streams) {
    await seen.ended;
    expect(seen.text, seen.name).toContain('"text":"done"');
    // A reply in plain JSON has no room for progress.
    expect(seen.text.includes("notifications/progress"), seen.name).toBe(
      Boolean(seen._meta) && seen.name !== "legacy-json",
    );
  }
  for (const result of await Promise.all(plain)) expect(textOf(result)).toBe("done");
  expect(linesOf(args.logFile)).toEqual(Array(streams.length + plain.length).fill("started"));
});

test("with no timeout set anywhere, a call has 60 s", async () => {
  const { call } = await toolyard({ servers: { s: fixture("plain") }, ...fastClock });

  expect(await call("s__wait")).toMatchObject({
    code: "timeout",
    detail: expect.stringContaining("after 60 s"),
  });
});

test("with no timeout set, progress keeps a call going past 60 s, even if its caller asked for none", async () => {
  const file = scratch();
  const servers = {
    s: fixture("sdk-stdio", { args: ["1"] }),
    set: fixture("sdk-stdio", { args: ["1"], timeout: 60 }),
  };
  const { url, call } = await toolyard({ servers, ...fastClock });
  const wire = await openWire("legacy", `${url}/mcp`);
  const args = { logFile: file("log"), gate: file("gate") };
  // A process must start within the first 60 s, which are short on this clock.
  await until(async () => !(await wire.call("s__echo")).isError);
  await until(async () => !(await wire.call("set__echo")).isError);
  const received = [];

  const long = wire.call("s__wait", args, { onMessage: (message) => received.push(message) });
  for (let minutes = 0; minutes < 3; minutes++)
    expect(await call("set__wait", args)).toMatchObject({ code: "timeout" });
  writeFileSync(args.gate, "");
  expect(textOf(await long)).toBe("done");
  expect(received).toEqual([]);
});
