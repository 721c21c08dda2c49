// What one member with only a `call` token can do to a gateway. The fault tests and a benchmark share these.
import { setMaxListeners } from "node:events";
import { request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { startCluster } from "./cluster.mjs";
import { startEmbedded } from "./embedded.mjs";
import { createHome } from "./home.mjs";
import { until } from "./processes.mjs";
import { startRedis } from "./redis.mjs";
import { fixture } from "./servers.mjs";

const MIB = 2 ** 20;
const ignore = () => {};
const heavy = (settings) => fixture("heavy", { isolation: "shared", ...settings });
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, at) => make(at)));

/**
 * Toolyard with what the chart gives it: the heap that Node takes in 1 GiB, and 600 MB of Redis. The
 * colleague calls `team`, which the member uses too where the point is to take its slots.
 */
export async function startForAbuse(mode, hasManyTools = true) {
  const servers = {
    team: heavy({ max_concurrency: 8 }),
    heavy: heavy(),
    busy: heavy({ max_concurrency: 1 }),
    ...(hasManyTools && { many1: heavy({ args: ["11000"] }), many2: heavy({ args: ["11000"] }) }),
  };
  const env = { NODE_OPTIONS: "--max-old-space-size=512" };
  const home = createHome({
    servers,
    settings: {
      profiles: { default: { deny: ["many*"] } },
      storage_quota: mode === "redis" ? undefined : 75,
    },
    env,
  });
  let toolyard;
  async function stop() {
    await toolyard?.stop("SIGKILL");
    await home.remove();
  }
  async function addMember(name, profile) {
    await toolyard.api("POST", "/users", { name, profile });
    return (await toolyard.api("POST", "/tokens", { user: name })).body.token;
  }
  try {
    if (mode === "redis") home.redis = await startRedis({ settings: ["--maxmemory", "600mb"] });
    toolyard = await (home.redis ? startCluster(home, [], { gateways: 1, workers: 1 }) : startEmbedded(home));
    await toolyard.settled();
    return {
      ...toolyard,
      url: toolyard.gateways[0].url,
      addMember,
      colleague: await addMember("colleague"),
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}

/**
 * Sends a request, and resolves with its `status`, its time in `ms`, its size in `bytes` and the `text` at its
 * start. With `unread`, a large reply is left on the socket until the signal aborts.
 */
export function send({ url, token, signal }, path, body, { unread = false, method = "POST" } = {}) {
  const started = performance.now();
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  return new Promise((resolve) => {
    const reply = { status: undefined, bytes: 0, text: "" };
    const end = () => resolve({ ...reply, ms: performance.now() - started });
    const sending = request(url + path, { method, headers, signal }, (response) => {
      reply.status = response.statusCode;
      response.on("close", end).on("error", () => {});
      if (unread && response.headers["content-length"] > MIB) return end();
      response.on("data", (chunk) => {
        if (reply.bytes === 0) reply.text = chunk.toString("utf8", 0, 600);
        reply.bytes += chunk.length;
      });
    });
    // A refusal can come, and the connection close, while the body is still being sent.
    sending.on(
      "socket",
      (socket) => socket.listeners("error").includes(ignore) || socket.on("error", ignore),
    );
    sending.on("error", end).end(body?.constructor === Object ? JSON.stringify(body) : body);
  });
}

const call = (member, tool, args, options) =>
  send(member, `/api/v1/tools/${tool}/call`, { arguments: args }, options);
const rpc = (member, method, params, options) =>
  send(member, "/mcp", { jsonrpc: "2.0", id: 1, method, params }, options);
const submit = (member, tool, args) => send(member, "/api/v1/jobs", { tool, arguments: args });
const callWith = (member, json) => send(member, "/api/v1/tools/heavy__count/call", `{"arguments":${json}}`);

/** Arguments for the `repeat` tool. */
export const textOfSize = (count) => ({
  head: '{"content":[{"type":"text","text":"',
  item: "x",
  count,
  tail: '"}]}',
});
export const rowsOf = (item, count) => ({
  head: '{"content":[],"structuredContent":{"rows":[',
  item: `${item},`,
  count,
  tail: "0]}}",
});
const lengthOf = ({ head, item, count, tail }) => head.length + item.length * count + tail.length;
const MANY_ROWS = rowsOf('{"id":1234567,"name":"a"}', 2_000_000);
const MANY_OBJECTS = rowsOf("{}", 20_000_000);
export const keysOf = (count) =>
  `{${Array.from({ length: count }, (_, at) => `"key${String(at).padStart(6, "0")}":0`).join()}}`;
export const numbersOf = (number, count) => `{"numbers":[${`${number},`.repeat(count - 1)}${number}]}`;

/** Sends from 16 lanes until `count` requests have been made. */
async function flood(count, make) {
  const replies = [];
  let sent = 0;
  await times(16, async () => {
    while (sent++ < count) replies.push(await make());
  });
  return replies;
}

/** Each `run` resolves with the member's replies. Among them is a `refusal` that matches, or else a `success`. */
export const ABUSES = [
  {
    name: "200 calls with 15 MiB of arguments to a busy server",
    refusal: /your share of \d+ MiB/,
    async run(member) {
      const body = Buffer.from(JSON.stringify({ arguments: { ms: 3000, text: "x".repeat(15 * MIB) } }));
      const replies = [];
      for (let sent = 0; sent < 200; sent++, await sleep(20))
        void send(member, "/api/v1/tools/busy__sleep/call", body).then((reply) => replies.push(reply));
      await until(() => replies.length > 190, "the refusals");
      return [...replies];
    },
  },
  {
    name: "100 replies of 10 MiB that are not read",
    refusal: /may take \d+ MiB for one person/,
    run: (member) =>
      times(100, () =>
        rpc(
          member,
          "tools/call",
          { name: "heavy__repeat", arguments: textOfSize(10 * MIB) },
          { unread: true },
        ),
      ),
  },
  {
    name: "A result of two million rows, 50 MiB",
    success: { bytes: lengthOf(MANY_ROWS) },
    run: (member) => times(1, () => call(member, "heavy__repeat", MANY_ROWS)),
  },
  {
    name: "A result of twenty million `{}`",
    success: { bytes: lengthOf(MANY_OBJECTS) },
    run: (member) => times(1, () => call(member, "heavy__repeat", MANY_OBJECTS)),
  },
  {
    name: "The same, as content blocks",
    refusal: /limit of 100000 values/,
    run: (member) =>
      times(1, () =>
        call(member, "heavy__repeat", { head: '{"content":[', item: "{},", count: 20_000_000, tail: "{}]}" }),
      ),
  },
  {
    name: "Arguments with 490,000 keys",
    success: { text: '{"content":[{"type":"text","text":"490000"}]}' },
    run: (member) => times(1, () => callWith(member, keysOf(490_000))),
  },
  {
    name: "Arguments with 784,000 twenty-digit integers",
    success: { text: '{"content":[{"type":"text","text":"784000"}]}' },
    run: (member) => times(1, () => callWith(member, numbersOf("12345678901234567890", 784_000))),
  },
  {
    name: "A job with 8 million numbers",
    success: { status: 200 },
    async run(member) {
      const { text } = await send(
        member,
        "/api/v1/jobs",
        `{"tool":"heavy__sleep","arguments":${numbersOf(1, 8_000_000)}}`,
      );
      const read = () => send(member, `/api/v1/jobs/${JSON.parse(text).id}`, undefined, { method: "GET" });
      return [
        await until(
          () => read().then((job) => job.text.includes('"succeeded"') && job),
          "the job to succeed",
        ),
      ];
    },
  },
  {
    name: "The first call under 2,000 wildcard patterns, with 22,000 tools",
    profile: {
      allow: Array.from({ length: 2000 }, (_, at) => (at === 0 ? "*/*_thing_*" : `*/*get*_${at}x*`)),
      deny: Array.from({ length: 2000 }, (_, at) => `*/*thing*${at}_*`),
    },
    success: { status: 200 },
    run: (member) => times(1, () => call(member, "many2__get_thing_10999", {})),
  },
  {
    name: "A server that prints lines that are not JSON for 2 s",
    success: { status: 200 },
    run: (member) => times(1, () => call(member, "heavy__noise", { ms: 2000 })),
  },
  {
    name: "12 unknown methods with names of 15 MiB, and 3,000 with short ones",
    refusal: /limit of 1000 refused requests/,
    async run(member) {
      const body = Buffer.from(
        JSON.stringify({ jsonrpc: "2.0", id: 1, method: "m".repeat(15 * MIB), params: {} }),
      );
      for (let sent = 0; sent < 12; sent++) await send(member, "/mcp", body);
      return flood(3000, () => rpc(member, "unknown", {}));
    },
  },
  {
    name: "Jobs with results of 10 MiB",
    refusal: /storage_quota/,
    async run(member) {
      const replies = [];
      while (replies.length < 200 && replies.at(-1)?.status !== 429) {
        replies.push(await submit(member, "heavy__repeat", textOfSize(10 * MIB)));
        await sleep(100);
      }
      return replies;
    },
  },
  {
    name: "10,000 long jobs on the colleague's server",
    refusal: /5000 unfinished jobs for one person/,
    run: (member) => flood(10_000, () => submit(member, "team__sleep", { ms: 600_000 })),
  },
  {
    name: "1,000 long calls to the colleague's server",
    refusal: /max_queue/,
    async run(member) {
      const replies = [];
      for (let sent = 0; sent < 1000; sent++, await sleep(1))
        void call(member, "team__sleep", { ms: 600_000 }).then((reply) => replies.push(reply));
      await until(() => replies.length > 700, "the refusals");
      return [...replies];
    },
  },
];

/** Runs the abuse as a new member, who is then removed. */
export async function runAbuse(toolyard, { name, profile, run }) {
  const user = `member${ABUSES.findIndex((abuse) => abuse.name === name)}`;
  if (profile) await toolyard.api("PUT", `/profiles/${user}`, profile);
  const leaving = new AbortController();
  setMaxListeners(0, leaving.signal);
  try {
    const token = await toolyard.addMember(user, profile && user);
    return await run({ url: toolyard.url, token, signal: leaving.signal });
  } finally {
    leaving.abort();
    await toolyard.api("DELETE", `/users/${user}`);
    await toolyard.api("POST", "/jobs/delete", { user });
  }
}
