import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ADMIN_TOKEN, fixture, home, toolyard } from "../e2e/harness.ts";
import { behindProvider } from "../e2e/provider-harness.ts";
import { member, OPEN } from "../e2e/team-harness.ts";
import { freePort } from "../support/redis.mjs";
import { WITHOUT_SANDBOX } from "../support/sandbox.mjs";

/** The exit code, and each check as one line by its name. */
async function doctor(user, ...flags) {
  const { code, stdout } = await user.run(["doctor", "--json", ...flags]);
  const lines = JSON.parse(stdout).checks.map(({ name, status, detail, advice = "" }) => [
    name,
    `${status}: ${detail} ${advice}`,
  ]);
  return { code, ...Object.fromEntries(lines) };
}
const like = (pattern) => expect.stringMatching(pattern);

test("on a fresh machine, every check passes", async () => {
  const { code, stdout } = await home().run(["doctor"]);

  const names = [...stdout.matchAll(/^(?:ok|warning) +(.+?) {2}/gm)].map(([, name]) => name);
  expect([code, names]).toEqual([
    0,
    ["settings", "servers file", "store", "identity provider", "sandbox", "server filesystem", "public URL"],
  ]);
});

test("each fault on this machine is named, with what to do", async () => {
  const closed = `http://127.0.0.1:${await freePort()}`;
  const user = home({
    servers: {
      good: fixture("plain"),
      absent: { command: "no-such-program" },
      mine: fixture("plain", { env: { KEY: "${user:MY_KEY}" } }),
    },
    settings: { serve: { public_url: closed }, auth: { oidc: { issuer: closed } }, drain_timout: 1 },
    env: WITHOUT_SANDBOX,
  });

  expect(await doctor(user)).toMatchObject({
    code: 1,
    settings: like(/^warning: .*drain_timout/),
    store: like(/^ok/),
    "identity provider": like(/^failed: .*Check auth.oidc.issuer/),
    sandbox: like(/^warning: .*nothing would confine good/),
    "server good": like(/^warning: runs with no sandbox/),
    "server absent": like(/^failed: .*no-such-program.*toolyard mcp info absent/),
    "server mine": like(/^warning: .*toolyard secret set MY_KEY/),
    "public URL": like(/^failed: .*Check that the gateway runs/),
  });
  writeFileSync(join(user.dataDir, "secret.key"), "another-key-than-the-store-was-written-with");
  expect(await doctor(user)).toMatchObject({ code: 1, store: like(/^failed: .*secret\.key/) });
  user.writeServers('{ "mcpServers": ');
  expect(await doctor(user)).toMatchObject({
    code: 1,
    "servers file": like(/^failed: .*mcp.json:1: invalid JSON.*Correct the file/),
  });
});

test("an admin checks a running gateway from inside, and is told of a URL at which clients cannot sign in", async () => {
  const { url, issuer } = await behindProvider();
  const at = (base) => doctor(home(), "--url", base, "--token", ADMIN_TOKEN);

  expect(await at(url)).toMatchObject({
    code: 0,
    "identity provider": `ok: ${issuer.url} answers. `,
    "server plain": like(/^ok/),
  });
  expect(await at(url.replace("127.0.0.1", "localhost"))).toMatchObject({
    code: 1,
    "public URL": like(`Give clients ${url}/mcp`),
  });
});

test("a member checks their own sign-in and servers", async () => {
  const running = await toolyard({ servers: { plain: fixture("plain") }, settings: OPEN });
  const as = (token) => doctor(home(), "--url", running.url, "--token", token);

  expect(await as((await member(running, "ada")).token)).toMatchObject({
    code: 0,
    "sign-in": like(/You are ada/),
    "server plain": like(/^ok/),
  });
  expect(await as("wrong")).toMatchObject({
    code: 1,
    gateway: like(/^failed: The token is not valid.*toolyard login/),
  });
});
