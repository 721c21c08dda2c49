import { deferred, Failure } from "@toolyard/base";
import { parseServer } from "@toolyard/config";
import { RELATED_TASK, SERVER_TASK_PARAM } from "@toolyard/mcp";
import { describe, expect, onTestFinished, test } from "vitest";
import { serveLegacyTasks, taskIn } from "../../../../test/fixtures/legacy-tasks.mjs";
import { listen } from "../../../../test/fixtures/loopback.mjs";
import { createTaskServer } from "../../../../test/fixtures/task-server.mjs";
import { upstreamOptions } from "../../../../test/fixtures/upstream-options.mjs";
import { Upstreams } from "../upstreams.ts";

const KEY = "t3am-k3y-0f-th3-t3am";
const DONE = { content: [{ type: "text", text: "done" }] };
const OF_TASK = { _meta: { [RELATED_TASK]: { taskId: "one" } } };
const NEVER = new Promise(() => {});

function callAt(url, { name = "work", ask = () => NEVER, ...fields } = {}) {
  const upstreams = new Upstreams(upstreamOptions());
  onTestFinished(() => upstreams.close());
  const server = parseServer("s", {
    url,
    isolation: "shared",
    headers: { authorization: `Bearer ${KEY}` },
  }).config;
  const [notified, asked, stop] = [[], [], new AbortController()];
  const params = { name, arguments: { seconds: 600 }, _meta: { progressToken: "mine" } };
  const call = { server, method: "tools/call", params, affinity: "a", person: "ada", retries: false };
  const outcome = upstreams
    .call(
      { ...call, capabilities: { elicitation: {} }, needsTask: true, masksCredentials: true, ...fields },
      {
        signal: stop.signal,
        notify: (notification) => notified.push(notification.params),
        ask(round, signal) {
          asked.push({ round, signal });
          return ask(round);
        },
      },
    )
    .catch((error) => error);
  return { outcome, notified, asked, stop };
}

describe("a legacy server's task", () => {
  test("is not needed if the server answers with a plain result", async () => {
    const { url } = await serveLegacyTasks({ "tools/call": () => ({ result: DONE }) });

    expect(await callAt(url).outcome).toEqual(DONE);
  });

  test("is read again after a broken stream and a timeout, and is made only once", async () => {
    const { url, sent } = await serveLegacyTasks({
      "tasks/result"(count, { drop }) {
        if (count === 1) return void drop();
        return count === 2
          ? { error: { code: -32001, message: "Timed out" } }
          : { result: { ...DONE, ...OF_TASK } };
      },
    });

    expect(await callAt(url).outcome).toEqual(DONE);
    expect(sent("tools/call")).toHaveLength(1);
    expect(sent("tasks/cancel")).toEqual([]);
  });

  test("fails with its own error", async () => {
    const error = { code: -32602, message: "No such city", data: { city: "Ys" } };
    const { url } = await serveLegacyTasks({
      "tasks/get": () => ({ result: taskIn("failed") }),
      "tasks/result": () => ({ error }),
    });

    expect((await callAt(url).outcome).error).toEqual(error);
  });

  test.each([
    ["cancelled", { result: taskIn("cancelled", `Revoked ${KEY}`) }],
    ["lost", { error: { code: -32602, message: `Nothing for ${KEY}` } }],
  ])("that was %s says so, without the team's credential", async (word, reply) => {
    const { url } = await serveLegacyTasks({ "tasks/get": () => reply });
    const { outcome, notified } = callAt(url);

    const { kind, message } = await outcome;

    expect([kind, message]).toEqual(["outcome_unknown", expect.stringContaining(word)]);
    expect(message + JSON.stringify(notified)).not.toContain(KEY);
  });

  test("reports rising progress, passes on nothing of another task's, and is cancelled with its call", async () => {
    const { url, sent } = await serveLegacyTasks({
      "tasks/result"(_count, { send }) {
        const { progressToken } = sent("tools/call")[0].params._meta;
        const _meta = { [RELATED_TASK]: { taskId: "other" } };
        send({
          method: "notifications/tasks/status",
          params: { ...taskIn("working", "Theirs"), taskId: "other" },
        });
        send({ id: "theirs", method: "elicitation/create", params: { message: "Theirs", _meta } });
        send({
          method: "notifications/progress",
          params: { progressToken, progress: 0.5, total: 1, ...OF_TASK },
        });
      },
    });
    const { outcome, notified, asked, stop } = callAt(url, { isJob: true });

    await expect.poll(() => notified.filter(({ total }) => total === 1).length).toBeGreaterThan(2);
    stop.abort(new Failure("cancelled", "Stopped."));

    expect(await outcome).toBe(stop.signal.reason);
    expect(sent("tasks/cancel")).toMatchObject([{ params: { taskId: "one" } }]);
    expect(notified[0]).toEqual({ progressToken: "mine", progress: 0, [SERVER_TASK_PARAM]: true });
    expect(notified).toContainEqual({ progressToken: "mine", progress: 0.5, total: 1 });
    const figures = notified.map(({ progress }) => progress);
    expect(figures).toEqual([...new Set(figures)].sort((a, b) => a - b));
    expect(JSON.stringify([notified, asked])).not.toContain("Theirs");
  });
});

describe("a modern server's task", () => {
  async function serveModern(refuses = () => false) {
    const { handle, tasks } = createTaskServer();
    const { url, requests } = await listen((request, response) =>
      refuses(request.headers["mcp-method"]) ? response.writeHead(503).end() : handle(request, response),
    );
    const count = (method) => requests.filter(({ headers }) => headers["mcp-method"] === method).length;
    return { url, tasks, count, task: () => [...tasks.values()][0] };
  }

  test("asks its questions once, in one batch, and outlasts a failed poll", async () => {
    const { url, count } = await serveModern((method) => method === "tasks/get" && count(method) === 2);
    const answers = deferred();
    const { outcome, asked } = callAt(url, { name: "multi_input", ask: () => answers.promise });

    await expect.poll(() => count("tasks/get")).toBeGreaterThan(3);
    const answer = { action: "accept", content: { name: "Ada", confirm: true } };
    answers.resolve(
      Object.fromEntries(Object.keys(asked[0].round.inputRequests).map((key) => [key, answer])),
    );

    expect(await outcome).toEqual({ content: [{ type: "text", text: "Ada said yes." }] });
    expect([asked.length, count("tasks/update")]).toEqual([1, 1]);
  });

  test("withdraws the questions that the server has dropped", async () => {
    const { url, task } = await serveModern();
    const { asked } = callAt(url, { name: "confirm_delete" });
    await expect.poll(() => asked).toHaveLength(1);

    task().state.status = "working";

    await expect.poll(() => asked[0].signal.reason?.message).toBe("The server withdrew its question.");
  });

  test.each([
    ["cancelled", ({ task }) => task().cancel()],
    ["lost", ({ tasks }) => tasks.clear()],
  ])("that was %s says so, and is not made again", async (word, end) => {
    const server = await serveModern();
    const { outcome } = callAt(server.url, { name: "slow_compute", isJob: true });
    await expect.poll(() => server.tasks.size).toBe(1);

    end(server);

    expect(await outcome).toMatchObject({ kind: "outcome_unknown", message: expect.stringContaining(word) });
    expect(server.count("tools/call")).toBe(1);
  });
});
