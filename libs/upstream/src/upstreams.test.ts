import { Failure } from "@toolyard/base";
import { parseServer } from "@toolyard/config";
import { expect, onTestFinished, test } from "vitest";
import { upstreamOptions } from "../../../test/fixtures/upstream-options.mjs";
import { Upstreams } from "./upstreams.ts";

class NotStarted extends Failure {}

test.each([false, true])("an error from onStart keeps its class (masking: %s)", async (masksCredentials) => {
  const upstreams = new Upstreams(upstreamOptions());
  onTestFinished(() => upstreams.close());
  const call = {
    server: parseServer("s", { command: "tool" }).config,
    method: "tools/call",
    masksCredentials,
  };
  const onStart = () => Promise.reject(new NotStarted("unavailable", "Not yet."));

  const calling = upstreams.call(call, { signal: new AbortController().signal }, onStart);

  await expect(calling).rejects.toBeInstanceOf(NotStarted);
});
