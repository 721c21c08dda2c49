import { expect, onTestFinished } from "vitest";
import { linesOf } from "../fixtures/scratch.mjs";
import { until } from "./harness.ts";
import { DIRECTORIES, devBox } from "./node-harness.ts";

const CONNECTED = /connected to the hub as/g;

/** Adds a node with this API client, and resolves with the reply's body. */
export async function addNode({ api }, nodeFields) {
  const { status, body } = await api("POST", "/nodes", nodeFields);
  expect(status, body.detail).toBe(201);
  return body;
}

/** `toolyard serve mcp` as a reverse node of the hub at `url`, for the length of the test. */
export function startNode(url, { id, token }, { box = devBox(), args = [] } = {}) {
  const hub = ["--hub-url", url, "--hub-node-id", id];
  const running = box.start(
    ["serve", "mcp", "--tools", "read_file,write_file,shell", ...DIRECTORIES, ...hub, ...args],
    { env: { TOOLYARD_HUB_TOKEN: token } },
  );
  onTestFinished(() => running.stop("SIGKILL"));
  return Object.assign(running, {
    box,
    /** Resolves once it has connected that many times. */
    connected: (times = 1) =>
      until(() => {
        if (running.hasExited) throw new Error(running.stderr);
        return running.stderr.match(CONNECTED)?.length >= times;
      }, "the node to connect"),
    /** A command that no rule covers, and the lines that its runs have left. */
    risky: (word) => ({ command: `echo ${word} >> runs` }),
    runs: () => linesOf(box.at("work/runs")),
  });
}

/** A reverse node that `owner` has added, and that is connected. */
export async function mount(running, id, { owner = running, nodeFields, ...options } = {}) {
  const added = await addNode(owner, { id, ...nodeFields });
  const node = startNode(running.url, added, options);
  await node.connected();
  return Object.assign(node, { added });
}

/** The approvals inbox, as this API client sees it. */
export function inboxOf({ api }) {
  const list = async (status = "pending") => (await api("GET", `/approvals?status=${status}`)).body.approvals;
  return {
    list,
    next: () => until(async () => (await list())[0], "an approval"),
    statusOf: async ({ id }) => (await api("GET", `/approvals/${id}`)).body.status,
    approve: ({ id }) => api("POST", `/approvals/${id}/approve`),
    deny: ({ id }, reason) => api("POST", `/approvals/${id}/deny`, { reason }),
  };
}

export async function auditOf({ api }, query) {
  return (await api("GET", `/audit?${query}`)).body.entries;
}
