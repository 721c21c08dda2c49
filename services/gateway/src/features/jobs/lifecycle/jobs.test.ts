import { StoreError } from "@toolyard/store";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratchStore } from "../../../../../../libs/store/src/scratch.fixture.ts";
import { stopDate } from "../../../../../../test/fixtures/clock.mjs";
import { CLIENT_TOKEN, inProcessGateway } from "../../../../../../test/fixtures/gateway.mjs";
import { serveTools } from "../../../../../../test/fixtures/held.mjs";
import { openWire } from "../../../../../../test/support/wire.mjs";
import { Jobs } from "./jobs.ts";
import { HANDOVER_CHANNEL, JobLeases } from "./leases.ts";
import { JobRecords } from "./records.ts";

test("a gateway that drains still shows that it runs, and takes no job that is handed over", async () => {
  const store = scratchStore();
  const leases = new JobLeases(store, "");
  const jobs = new Jobs({ leases });
  onTestFinished(() => jobs.close());
  await jobs.start();
  await new Promise(setImmediate);
  const sweep = vi.spyOn(leases, "sweep");

  await store.publish(HANDOVER_CHANNEL, "");
  await new Promise(setImmediate);
  expect(sweep).toHaveBeenCalledOnce();

  jobs.drain();
  await jobs.close();
  expect(await store.publish(HANDOVER_CHANNEL, "")).toBe(true);
  expect(sweep).toHaveBeenCalledOnce();
});

/** A client that knows tasks, of a gateway whose tool `s__work` gives what `call` returns. */
async function clientWithTasks(era: "legacy" | "modern", call: () => object) {
  const { url } = await serveTools(call);
  const { listen } = await inProcessGateway({ servers: { s: { url } } });
  const capabilities = { elicitation: { form: {} }, extensions: { "io.modelcontextprotocol/tasks": {} } };
  return openWire(era, `${await listen()}/mcp`, { token: CLIENT_TOKEN, capabilities });
}

test("a quick call whose result cannot be read becomes a task, from which the result is collected", async () => {
  const content = [{ type: "text", text: "done" }];
  const wire = await clientWithTasks("modern", () => ({ content }));
  // With the date stopped, the call is quick however busy the machine is.
  stopDate();
  const read = vi.spyOn(JobRecords.prototype, "resultOf");
  onTestFinished(() => read.mockRestore());
  read.mockRejectedValueOnce(new StoreError("The store is down."));

  const { resultType, taskId } = await wire.call("s__work");

  expect(resultType).toBe("task");
  expect(await wire.result("tasks/get", { taskId })).toMatchObject({
    status: "completed",
    result: { content },
  });
});

test("an answer that is too large to store fails its task, and the question is not asked again", async () => {
  const params = { message: "Name?", requestedSchema: { type: "object", properties: {} } };
  const replies = [
    { resultType: "input_required", inputRequests: { name: { method: "elicitation/create", params } } },
  ];
  const wire = await clientWithTasks("legacy", () => replies.shift() ?? { content: [] });
  const names = ["x".repeat(256 * 1024), "Ada"];
  const onMessage = ({ id, method }) =>
    method === "elicitation/create" &&
    wire.post({ id, result: { action: "accept", content: { name: names.shift() } } });
  const { task } = await wire.result("tools/call", { name: "s__work", task: {} });

  const reply = await wire.request("tasks/result", { taskId: task.taskId }, { onMessage });

  expect(JSON.stringify(reply)).toContain("over the limit of 256 KiB");
  expect(names).toEqual(["Ada"]);
});
