// Fills a store of each kind with the built product, and saves them in format-<version>/:
//   npm run build && npx vitest run --mode write-release
import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import manifest from "../../package.json" with { type: "json" };
import { home, openWire, until } from "../e2e/harness.ts";
import { inboxOf } from "../e2e/hub-harness.ts";
import { jobsAt } from "../e2e/jobs-harness.ts";
import { apiWithToken, issue, member } from "../e2e/team-harness.ts";
import { call } from "../fixtures/chat-models/serve.mjs";
import { browser } from "../support/browser.mjs";
import { registerClient } from "../support/oauth-client.mjs";
import { startRedis } from "../support/redis.mjs";
import { dumpRedis } from "./redis-dump.ts";
import { ADAPTERS, connectNode, DATA_FILES, type Notes, RELEASES, startWithStandIns } from "./release.ts";
import { ORIGIN, type StandIns, serveStandIns } from "./stand-ins.ts";

const FORMAT = 2;

const servers = {
  open: { url: `${ORIGIN}/open` },
  asleep: { url: `${ORIGIN}/asleep` },
  pinned: { url: `${ORIGIN}/pinned`, pin_definitions: true },
  keyed: { url: `${ORIGIN}/keyed`, headers: { "X-Key": "${user:KEY}" } },
  docs: { url: `${ORIGIN}/docs` },
};
const settings = {
  providers: { local: { type: "openai-compatible", base_url: `${ORIGIN}/v1`, model: "small" } },
  tool_discovery: { mode: "deferred" },
};

test.each(Object.entries(ADAPTERS))("a store is written in %s mode", async (mode, adapter) => {
  const folder = join(RELEASES, `format-${FORMAT}`, adapter);
  if (existsSync(folder)) throw new Error(`${folder} is what a release stored, and is never written again.`);
  const user = home({ servers, settings });
  if (mode === "redis") user.redis = await startRedis();
  const standIns = await serveStandIns();
  const gateway = await startWithStandIns(user, standIns);
  const given = await fill(gateway, standIns, mode);
  expect(await gateway.stop()).toBe(0);

  const notes: Notes = {
    version: manifest.version,
    writtenAt: new Date().toISOString(),
    serversFile: readFileSync(user.serversFile, "utf8"),
    settings,
    ...given,
  };
  const dump = await user.redis?.use(dumpRedis);
  // Deleted rows name this machine's paths and ports, and the last changes are still in state.db-wal.
  if (!dump) new Database(join(user.dataDir, "state.db")).exec("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
  const stored = dump ?? readFileSync(join(user.dataDir, "state.db"), "latin1");
  expect([user.dir, "127.0.0.1:"].filter((local) => stored.includes(local))).toEqual([]);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "notes.yaml"), stringify(notes));
  if (dump) writeFileSync(join(folder, "keys.jsonl"), dump);
  else for (const file of DATA_FILES) copyFileSync(join(user.dataDir, file), join(folder, file));
});

async function fill(
  gateway: Awaited<ReturnType<typeof startWithStandIns>>,
  standIns: StandIns,
  mode: string,
) {
  const admin = apiWithToken(gateway, gateway.tokens.admin);
  /** Asks as the admin, unless it is given a token. */
  const operator = {
    ...gateway,
    api: (method: string, path: string, body?: object, options = { token: admin.token }) =>
      gateway.api(method, path, body, options),
  };
  async function done({ api }: typeof admin, method: string, path: string, body?: object) {
    const reply = await api(method, path, body);
    expect(reply.status, reply.text).toBeLessThan(300);
    return reply.body;
  }

  await done(admin, "PUT", "/profiles/staff", {
    deny: ["*/wipe"],
    approval: { "open/publish": "prompt" },
    models: ["local/*"],
    rate_limit: { calls: 1000, seconds: 3600 },
  });
  await done(admin, "PUT", "/profiles/narrow", { allow: ["open/echo"] });
  const ada = await member(operator, "ada", { profile: "staff", scopes: ["call", "approve"] });
  const narrow = await issue(operator, {
    user: "ada",
    profile: "narrow",
    label: "laptop",
    expiresIn: 86_400,
  });
  const service = await issue(operator, { service: "ci", profile: "narrow" });
  const revoked = await issue(operator, { user: "ada" });
  await done(admin, "DELETE", `/tokens/${revoked.id}`);

  const definition = { url: `${ORIGIN}/added`, headers: { "X-Key": "the-servers-key" } };
  await done(admin, "POST", "/servers", { name: "added", definition });
  await done(ada, "PUT", "/secrets/KEY", { value: "adas-secret" });
  await done(ada, "PUT", "/pins/open__echo");
  await done(admin, "PUT", "/pins/added__echo?for=everyone");
  await done(admin, "POST", "/servers/asleep/refresh");
  await done(admin, "POST", "/servers/pinned/refresh");
  standIns.tools.echo = "Repeats, and more.";
  await done(admin, "POST", "/servers/pinned/refresh");

  const adas = browser();
  await adas.signIn(gateway.url, ada.token);
  const { url } = await done(ada, "POST", "/servers/docs/sign-in");
  // Only the gateway can reach the issuer, so the browser stops at the redirect to it.
  const asked = new URL((await adas.visit(url, { until: /^http:\/\/localhost\// })).next).searchParams;
  const page = await adas.visit(`${asked.get("redirect_uri")}?code=the-code&state=${asked.get("state")}`);
  expect(page.status, page.text).toBe(200);

  const redirect_uri = "https://app.example/callback";
  const editor = await registerClient(gateway.url, {
    redirect_uris: [redirect_uri],
    token_endpoint_auth_method: "client_secret_post",
  });
  const { access_token, refresh_token = "" } = await editor.connect(adas, {}, { redirect_uri });
  const { client_id, client_secret = "" } = editor.config.clientMetadata();

  const node = await done(ada, "POST", "/nodes", { id: "box", description: "Ada's box" });
  await (await connectNode(home(), gateway.url, node.token)).stop();

  const search = { query: "forecast", server: "open", limit: 1 };
  const wire = await openWire("legacy", `${gateway.url}/mcp`, { token: ada.token });
  await wire.call("tool_search", search);
  standIns.model.calls.push(call("tool_search", search));
  const { conversation } = await done(ada, "POST", "/chat", { model: "local", message: "Remember 42." });

  const [jobs, inbox] = [jobsAt(gateway, ada.token), inboxOf(admin)];
  const finished = await jobs.submit("open__echo", { said: "before" });
  await jobs.ended(finished);
  const refused = await jobs.submit("open__publish", { said: "too soon" });
  const denied = await inbox.next();
  await inbox.deny(denied, "Not yet.");
  await jobs.ended(refused);
  // Without Redis, an unfinished job belongs to the path of its mcp.json.
  const waiting = mode === "redis" ? await jobs.submit("open__publish", { said: "after" }) : undefined;
  const pending = waiting && (await until(async () => (await jobs.get(waiting)).approval));

  const tokens = { ada: ada.token, narrow: narrow.token, service: service.token, revoked: revoked.token };
  return {
    tokens: { ...gateway.tokens, ...tokens, node: node.token },
    cookie: `toolyard_session=${adas.jar.get("toolyard_session")}`,
    session: wire.headers["mcp-session-id"],
    connectedClient: { client_id, client_secret, access_token, refresh_token },
    conversation,
    jobs: { finished, waiting },
    approvals: { denied: denied.id, pending },
  };
}
