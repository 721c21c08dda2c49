import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listen } from "../fixtures/loopback.mjs";
import { browser } from "../support/browser.mjs";
import { SECRET_KEY } from "../support/cluster.mjs";
import { ADMIN_TOKEN, CLIENT_TOKEN, fixture, MODES, textOf, toolyard } from "./harness.ts";
import { addNode } from "./hub-harness.ts";
import { jobsAt } from "./jobs-harness.ts";
import { guardedServer, member, OPEN, signInAs } from "./team-harness.ts";

const PLANTED = {
  personal: "planted-personal-value",
  variable: "planted-variable-value",
  literal: "planted-literal-value",
  node: "planted-node-value",
  argument: "planted-argument-value",
};

/** Every file that Toolyard has written and, with Redis, every command that it was sent. */
function dumpOf({ home }) {
  const folders = [home.dataDir, ...(home.redis ? [home.redis.dir] : [])];
  const files = folders
    .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile());
  return files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1")).join("\n");
}

test.each(MODES)("no secret is in a reply, a metric, a log or the store: %s", async (mode) => {
  const { issuer, servers } = await guardedServer();
  const quoting = await listen(({ headers }, response) =>
    response.writeHead(500).end(`Bad key ${headers["x-key"]}`),
  );
  const env = { OWN: "${user:KEY}", TEAM: "${TEAM_KEY}" };
  const blurting = {
    command: process.execPath,
    args: ["-e", "console.error(process.env); process.exit(1)"],
    env,
  };
  const running = await toolyard({
    mode,
    servers: {
      ...servers,
      plain: fixture("plain", { env }),
      blurting,
      quoting: { url: quoting.url, headers: { "x-key": "${user:KEY}" } },
    },
    settings: { ...OPEN, audit: { arguments: true } },
    env: { TEAM_KEY: PLANTED.variable, TOOLYARD_LOG_LEVEL: "debug", MCP_LOG_ERRORS: "1" },
    cluster: { fsync: true },
  });
  const ada = await member(running, "ada");
  const hers = browser();
  const reverse = await addNode(running, { id: "reverse" });
  const replies = [
    await hers.signIn(running.url, ada.token),
    await ada.api("PUT", "/secrets/KEY", { value: PLANTED.personal }),
    await ada.api("PUT", "/secrets/KEY", { value: PLANTED.personal, extra: 1 }),
    await running.api("PUT", "/servers/added", {
      definition: { url: quoting.url, headers: { "x-key": PLANTED.literal } },
    }),
    await signInAs("ada", ada),
    await running.api("POST", "/nodes", { id: "direct", url: quoting.url, token: PLANTED.node }),
  ];
  await (await issuer.provider.AccessToken.find(issuer.issued[0].access_token)).destroy();

  expect(textOf(await ada.call("docs__whoami"))).toBe("ada");
  expect(textOf(await ada.call("plain__surroundings", { password: PLANTED.argument }))).toContain(
    PLANTED.personal,
  );
  const jobs = jobsAt(running, ada.token);
  replies.push(await jobs.ended(await jobs.submit("plain__pid", { note: PLANTED.personal })));
  for (const server of ["blurting", "quoting", "added"]) {
    replies.push(await ada.call(`${server}__any`));
    expect(replies.at(-1).detail, server).toContain("********");
  }
  const { paths } = (await running.api("GET", "/openapi.json")).body;
  for (const path of Object.keys(paths).filter((one) => paths[one].get && !/export|events|\{/.test(one))) {
    replies.push(await ada.api("GET", path), await running.api("GET", path));
  }
  const metrics = await running.metrics();
  expect(metrics).toContain('server="blurting"');
  await running.stop();

  const tokens = issuer.issued.flatMap(({ access_token, refresh_token }) => [access_token, refresh_token]);
  const secrets = [
    ...Object.values(PLANTED),
    ...tokens,
    reverse.token,
    ada.token.slice(-43),
    hers.jar.get("toolyard_session"),
    ADMIN_TOKEN,
    CLIENT_TOKEN,
    SECRET_KEY,
  ];
  const places = { replies: JSON.stringify(replies), metrics, log: running.log(), store: dumpOf(running) };
  expect(tokens).toHaveLength(4);
  expect(places.store).toContain('"action":"secret.set"');
  for (const [place, text] of Object.entries(places))
    expect(
      secrets.filter((secret) => text.includes(secret)),
      place,
    ).toEqual([]);
});
