import { openLocalStore } from "@toolyard/store";
import { expect, onTestFinished, test } from "vitest";
import { inProcessGateway } from "../../../../test/fixtures/gateway.mjs";
import { scratch } from "../../../../test/fixtures/scratch.mjs";

test("a start that fails stops the features that had started", async () => {
  const at = scratch();
  const { store } = openLocalStore(at("data"), undefined, (error) => expect.unreachable(String(error)));
  onTestFinished(() => store.close());
  // Tool search subscribes to this channel, and starts before approvals, which check the webhook.
  const isToolSearchRunning = () => store.publish("pins", "");
  const settings = { approvals: { webhook: { url: "${MISSING}", secret: "s" } } };

  await expect(inProcessGateway({ at, settings, longLived: true })).rejects.toThrow("MISSING");
  expect(await isToolSearchRunning()).toBe(false);

  await inProcessGateway({ at, longLived: true });
  expect(await isToolSearchRunning()).toBe(true);
});
