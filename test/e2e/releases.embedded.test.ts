import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import {
  ADAPTERS,
  connectNode,
  type Notes,
  RELEASES,
  restoreRelease,
  startWithStandIns,
} from "../releases/release.ts";
import { serveStandIns } from "../releases/stand-ins.ts";
import { DISCOVERY_TOOLS, listedBy } from "./discovery-harness.ts";
import { home, MODES, openWire } from "./harness.ts";
import { auditOf, inboxOf } from "./hub-harness.ts";
import { jobsAt } from "./jobs-harness.ts";
import { apiWithToken } from "./team-harness.ts";

const FORMATS = readdirSync(RELEASES).filter((name) => name.startsWith("format-"));
const STORES = FORMATS.flatMap((format) => MODES.map((mode) => [format, ADAPTERS[mode]]));

/** The current gateway on a copy of the store, with its clock at the time when the store was written. */
async function reopen(format: string, adapter: string) {
  const { user, notes } = await restoreRelease(format, adapter);
  const standIns = await serveStandIns();
  standIns.down.add("/asleep");
  standIns.tools.echo = "Repeats, and more.";
  return { notes, standIns, gateway: await startWithStandIns(user, standIns, Date.parse(notes.writtenAt)) };
}

test.each(STORES)("all that a release kept in %s on %s is there, and works", async (format, adapter) => {
  const { notes, standIns, gateway } = await reopen(format, adapter);
  const as = (name: keyof Notes["tokens"]) => apiWithToken(gateway, notes.tokens[name]);
  const [admin, ada] = [as("admin"), as("ada")];
  const read = async ({ api }, path: string) => (await api("GET", path)).body;
  const echoOf = async (server: string) => (await ada.call(`${server}__echo`)).structuredContent;

  // Tokens, people and profiles.
  expect(gateway.tokens).toEqual({ admin: notes.tokens.admin, client: notes.tokens.client });
  expect(await read(ada, "/me")).toEqual({ name: "ada", scopes: ["call", "approve"], profiles: ["staff"] });
  expect(await as("narrow").toolNames()).toEqual(["open__echo"]);
  expect(await as("service").toolNames()).toEqual(["open__echo"]);
  expect((await read(ada, "/tokens")).tokens).toContainEqual(
    expect.objectContaining({ label: "laptop", expiresAt: expect.any(String) }),
  );
  expect(await read(as("revoked"), "/me")).toMatchObject({ code: "unauthenticated" });
  expect(await ada.call("open__wipe")).toMatchObject({ code: "not_found" });
  const browsed = await fetch(`${gateway.url}/api/v1/me`, { headers: { cookie: notes.cookie } });
  expect(await browsed.json()).toMatchObject({ name: "ada" });

  // A connected client's access token, and its refresh token with its registration.
  if (format !== "format-1") {
    const { access_token, ...form } = notes.connectedClient;
    expect(await read(apiWithToken(gateway, access_token), "/me")).toMatchObject({
      name: "ada",
      scopes: ["call"],
    });
    const body = new URLSearchParams({ grant_type: "refresh_token", ...form });
    expect((await fetch(`${gateway.url}/oauth/token`, { method: "POST", body })).status).toBe(200);
  }

  // The audit log.
  const changes = await auditOf(admin, "action=user.add");
  expect(changes).toMatchObject([{ user: "admin", subject: "ada" }]);
  expect(await auditOf(ada, "action=tools/call&subject=echo")).toMatchObject([
    { user: "ada", server: "open" },
  ]);

  // Servers, their catalogs and pinned definitions.
  expect((await admin.call("added__echo")).structuredContent).toEqual({ key: "the-servers-key" });
  expect(await ada.toolNames()).toContain("asleep__forecast");
  expect((await read(admin, "/servers/pinned/held")).held).toMatchObject([
    { name: "echo", before: { description: "Repeats." }, after: { description: "Repeats, and more." } },
  ]);

  // A secret, a grant's access token, and its refresh token with the registered client.
  expect(await echoOf("keyed")).toEqual({ key: "adas-secret" });
  expect(await echoOf("docs")).toEqual({ authorization: "Bearer first-access-token" });
  standIns.accessToken = "second-access-token";
  expect(await echoOf("docs")).toEqual({ authorization: "Bearer second-access-token" });

  // Pins, and the working sets of a session and a conversation.
  const loaded = ["added__echo", "open__echo", "open__forecast"];
  const wire = await openWire("legacy", `${gateway.url}/mcp`, { token: ada.token, session: notes.session });
  expect((await listedBy(wire)).sort()).toEqual(loaded);
  await ada.api("POST", "/chat", { model: "local", conversation: notes.conversation, message: "Which?" });
  const said = standIns.model.asked?.messages.map(({ content }) => content);
  expect(said).toEqual(expect.arrayContaining(["Remember 42.", "Noted.", "Which?"]));
  const sentTools = standIns.model.asked?.tools.map((tool) => tool.function.name);
  expect(sentTools?.filter((name) => !DISCOVERY_TOOLS.includes(name)).sort()).toEqual(loaded);

  // Jobs and approvals.
  const jobs = jobsAt(gateway, ada.token);
  const saying = (said: string) => ({ status: "succeeded", result: { structuredContent: { said } } });
  expect(await jobs.get(notes.jobs.finished)).toMatchObject(saying("before"));
  const denied = await read(ada, `/approvals/${notes.approvals.denied}`);
  expect(denied).toMatchObject({ status: "denied", reason: "Not yet.", arguments: { said: "too soon" } });
  if (adapter === "redis") {
    expect((await inboxOf(admin).approve({ id: notes.approvals.pending })).status).toBe(200);
    expect(await jobs.ended(notes.jobs.waiting)).toMatchObject(saying("after"));
  }

  // A node.
  const node = { owner: "ada", description: "Ada's box", tools: 2, lastSeenAt: expect.any(String) };
  expect(await read(ada, "/nodes/box")).toMatchObject({ ...node, state: "offline" });
  await connectNode(home(), gateway.url, notes.tokens.node);
  await expect.poll(() => read(ada, "/nodes/box")).toMatchObject({ state: "online" });
});
