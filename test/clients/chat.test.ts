import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { inboxOf } from "../e2e/hub-harness.ts";
import { issue } from "../e2e/team-harness.ts";
import { CLIENTS } from "./clients.mjs";
import { installed } from "./harness.ts";
import { team } from "./team.ts";

/** To see a client outlast its own default timeouts, set this to more than 600. */
const APPROVAL_SECONDS = Number(process.env.TOOLYARD_TEST_APPROVAL_SECONDS ?? 1);
const SESSION_SECONDS = 2;
const PNG = "iVBORw0KGgo";

/** How the model finds a tool: in the client's own way, if it has one, or else in the gateway's. */
const SEARCHES = {
  "claude-code": (chat, query) => chat.reply({ name: "ToolSearch", args: { query } }),
  codex: (chat, query) =>
    chat.reply({
      script: `text(ALL_TOOLS.filter((tool) => tool.description.includes("${query}")).map((tool) => tool.name))`,
    }),
};

async function connect(client, transport, { gateway, url, alices }) {
  const { machine } = client;
  if (transport === "HTTP")
    return client.connect("--url", url, "--token", (await issue(gateway, { user: "alice" })).token);
  const login = machine.start(["login", url], { env: machine.env });
  await machine.allow(alices, login);
  expect(await login.exited).toBe(0);
  return client.connect("--stdio");
}

describe.each(Object.keys(CLIENTS))("%s", (id) => {
  test.each(["HTTP", "toolyard stdio"])(
    "over %s, it lists, searches, calls, shows an error and an image, waits for an approval and outlasts a restart",
    async (transport) => {
      const approvals = { timeout: APPROVAL_SECONDS + 60, reply_after: Math.min(45, APPROVAL_SECONDS / 2) };
      const ours = await team({ settings: { session_timeout: SESSION_SECONDS, approvals } });
      const client = await installed(id);
      await connect(client, transport, ours);
      const chat = await client.chat({ ENABLE_TOOL_SEARCH: "true" });
      const searchesItself = id in SEARCHES;
      const search = SEARCHES[id] ?? ((_chat, query) => chat.call("tool_search", { query }));
      const call = (name, args) =>
        searchesItself ? chat.call(name, args) : chat.call("tool_call", { name, arguments: args });

      const listed =
        searchesItself && id !== "codex"
          ? JSON.stringify(chat.request())
          : [...(await chat.tools()).keys()].join();
      expect(listed).toContain(searchesItself ? "memory__read_graph" : "tool_search");
      const found = await search(chat, "sum of two numbers");
      expect(found).toMatch(/everything__get.sum/);
      expect(await call("everything__get-sum", { a: 2, b: 3 })).toContain("is 5");
      expect(await call("plain__fail")).toContain("it failed");
      await call("everything__get-tiny-image");
      expect(JSON.stringify(chat.request())).toMatch(
        new RegExp(`"(data|image_url|url)":"(data:image/png;base64,)?${PNG}`),
      );

      const collect = async () => {
        const said = await call("plain__pid");
        return said.includes("make the same call again") ? collect() : said;
      };
      const waiting = collect();
      const approval = await inboxOf(ours.gateway).next();
      await sleep(APPROVAL_SECONDS * 1000);
      expect((await inboxOf(ours.gateway).approve(approval)).status).toBe(200);
      expect(await waiting).toMatch(/(?:"|\\n)\d{1,7}(?:\\*"|\\n)/);

      // The session expires while the gateway is away, as it would overnight.
      await ours.gateway.stop();
      await sleep(SESSION_SECONDS * 1000);
      await ours.start();
      // Claude Code reconnects on a timer of its own, and refuses calls until then.
      const refusals = /not connected/;
      let answer = await call("everything__get-sum", { a: 20, b: 30 });
      for (let tries = 0; id === "claude-code" && refusals.test(answer) && tries < 30; tries++) {
        await sleep(1000);
        answer = await call("everything__get-sum", { a: 20, b: 30 });
      }
      expect(answer).toContain("is 50");
      await chat.end();
    },
    (APPROVAL_SECONDS + 240) * 1000,
  );
});
