import { expect, test } from "vitest";
import { listen } from "../fixtures/loopback.mjs";
import { createTaskServer } from "../fixtures/task-server.mjs";
import { fixture, ONE_PROCESS, openWire, reference, textOf, toolyard, until } from "./harness.ts";
import { jobsAt } from "./jobs-harness.ts";

const capabilities = { elicitation: {} };

/** Calls a tool as a client that knows nothing of tasks, and accepts each question with `content`. */
async function callAndAnswer(url, name, args, content) {
  const wire = await openWire("legacy", `${url}/mcp`, { capabilities });
  const [questions, progress, others] = [[], [], []];
  async function onMessage({ id, method, params }) {
    if (method === "notifications/progress") return progress.push(params);
    if (id === undefined) return others.push(method);
    questions.push(params);
    await wire.post({ id, result: { action: "accept", content } });
  }
  const params = { name, arguments: args, _meta: { progressToken: "mine" } };
  return { ...(await wire.request("tools/call", params, { onMessage })), questions, progress, others };
}

test("a legacy tool that requires a task gives its result, and each caller only their own question", async () => {
  const servers = { s: reference("everything", { isolation: "shared" }) };
  const { api, url } = await toolyard({ servers, ...ONE_PROCESS });
  const tool = "s__simulate-research-query";
  const topics = ["tides", "comets"];

  const [plain, ...asked] = await Promise.all([
    api("POST", `/tools/${tool}/call`, { arguments: { topic: "moss" } }),
    ...topics.map((topic) =>
      callAndAnswer(url, tool, { topic, ambiguous: true }, { interpretation: "historical" }),
    ),
  ]);

  expect(JSON.stringify(plain.body)).toContain("Research Report: moss");
  for (const [index, call] of asked.entries()) {
    expect(textOf(call.result)).toContain(`Research Report: ${topics[index]} (historical)`);
    expect(call.questions).toMatchObject([{ message: expect.stringContaining(topics[index]) }]);
    expect(call.progress.map(({ message }) => message)).toContain("Generating report...");
    expect(JSON.stringify(call)).not.toMatch(
      new RegExp(`related-task|notifications/tasks|${topics[1 - index]}`),
    );
  }
});

test("a modern server's tasks look like ordinary calls, over stdio and HTTP", async () => {
  const remote = createTaskServer();
  const servers = { stdio: fixture("task-server"), http: { url: (await listen(remote.handle)).url } };
  const running = await toolyard({ servers });
  const content = { name: "Ada", confirm: true };

  async function check(server) {
    const call = (tool, args = {}) => callAndAnswer(running.url, `${server}__${tool}`, args, content);
    const tools = [
      "failing_job",
      "protocol_error_job",
      "confirm_delete",
      "multi_input",
      "test_tool_with_task",
    ];
    const [failing, broken, ...asking] = await Promise.all(tools.map((tool) => call(tool)));
    expect(failing.result).toEqual({ content: [{ type: "text", text: "The job failed." }], isError: true });
    expect(broken.error).toEqual({ code: -32603, message: "The job broke.", data: { step: 1 } });
    expect(asking.map(({ result, questions }) => [textOf(result), questions.length])).toEqual([
      ["Deleted the file.", 1],
      ["Ada said yes.", 2],
      ["Hello, Ada!", 1],
    ]);
    expect(textOf((await call("slow_compute")).result)).toBe("Computed it.");
  }
  await Promise.all(Object.keys(servers).map(check));

  // The server is not offered a task for `slow_compute`, which can do without one.
  expect(remote.tasks.size).toBe(5);
  const newest = () => [...remote.tasks.values()].at(-1).state;

  const unable = await openWire("modern", `${running.url}/mcp`);
  expect((await unable.request("tools/call", { name: "http__confirm_delete" })).error.code).toBe(-32021);
  expect(newest().status).toBe("cancelled");

  const jobs = jobsAt(running);
  const id = await jobs.submit("http__slow_compute", { seconds: 600, label: "pi" });
  await until(async () => (await jobs.get(id)).progress?.message === "Computing pi", "the task's status");
  await jobs.cancel(id);
  await until(() => newest().status === "cancelled", "the task to be cancelled");
});
