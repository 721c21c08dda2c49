import { parseServer } from "@toolyard/config";
import { createSealer, Vault } from "@toolyard/store";
import { expect, test } from "vitest";
import { aroundDeadline, stopDate, stopDeadlines } from "../../../test/fixtures/clock.mjs";
import { requestArrivedAt } from "../../../test/fixtures/held.mjs";
import { listen } from "../../../test/fixtures/loopback.mjs";
import { scratchStore } from "../../store/src/scratch.fixture.ts";
import { Grants } from "./grants.ts";
import { discover } from "./metadata.ts";
import { ProtectedResource } from "./protected-resource.ts";
import { SignIns } from "./sign-ins.ts";
import { SsrfGuard } from "./ssrf-guard.ts";

/** Sign-ins to a server that is its own issuer, and gives a token for any code. */
async function open() {
  const { url } = await listen(
    (request, response) => {
      const metadata = { issuer: url, authorization_endpoint: `${url}/auth`, token_endpoint: `${url}/token` };
      const tokens = { access_token: "token", token_type: "Bearer" };
      response.end(JSON.stringify(request.url === "/token" ? tokens : metadata));
    },
    { path: "" },
  );
  const server = new ProtectedResource(parseServer("s", { url, oauth: { client_id: "toolyard" } }).config, {
    env: {},
  });
  const store = scratchStore();
  const vault = new Vault(store, createSealer(Buffer.alloc(32)));
  const signIns = new SignIns(store, vault, new Grants(store, vault, async () => {}));
  return {
    store,
    start: async (who) => new URL(await signIns.start(server, who, url, who)).searchParams.get("state"),
    finish: (state) => signIns.finish({ state, code: "code" }, async () => ({ protectedResource: server })),
  };
}

function ask({ url }) {
  return new SsrfGuard(new URL(url), false).fetch(url).then(
    (reply) => reply.text(),
    (error) => error.message,
  );
}

test("a person starts 100 sign-ins in 10 minutes", async () => {
  const { store, start } = await open();
  const pass = stopDate();
  await start("ada");
  for (let count = 1; count < 99; count++) await store.increment("sign-ins-started:ada", 1);

  await start("ada");
  await pass(600_000 - 1);
  await expect(start("ada")).rejects.toMatchObject({
    status: 429,
    message: expect.stringContaining("100 sign-ins in 10 minutes"),
  });
  await start("bob");
  await pass(1);
  await start("ada");
});

test("a sign-in can be finished for 10 minutes", async () => {
  const { start, finish } = await open();
  const pass = stopDate();
  const [early, late] = [await start("ada"), await start("ada")];

  await pass(600_000 - 1);
  expect((await finish(early)).grant.server).toBe("s");
  await pass(1);
  await expect(finish(late)).rejects.toThrow("has expired");
});

test("an issuer's reply has 1 MiB", async () => {
  const sending = (bytes) => listen((_request, response) => response.end("x".repeat(bytes)));

  expect(await ask(await sending(2 ** 20))).toHaveLength(2 ** 20);
  expect(await ask(await sending(2 ** 20 + 1))).toContain("over the limit of 1 MiB");
});

test("an issuer has 15 s", async () => {
  const issuer = await listen(() => {});
  const start = () =>
    requestArrivedAt(
      issuer,
      () => ask(issuer),
      (response) => response.end("in time"),
    );

  expect(await aroundDeadline(15_000, stopDeadlines(), start)).toEqual([
    "in time",
    expect.stringContaining("within 15 s"),
  ]);
});

test("3 redirects to metadata are followed", async () => {
  async function issuerBehind(redirects) {
    const { url } = await listen(
      (request, response) => {
        const followed = Number(request.url.split("?")[1] ?? 0);
        const metadata = {
          issuer: url,
          authorization_endpoint: `${url}/auth`,
          token_endpoint: `${url}/token`,
        };
        if (followed < redirects) response.writeHead(302, { location: `/moved?${followed + 1}` }).end();
        else response.end(JSON.stringify(metadata));
      },
      { path: "" },
    );
    const server = new ProtectedResource(parseServer("s", { url }).config, { env: {} });
    return (await discover(server, new SsrfGuard(new URL(url), false))).issuer.token_endpoint;
  }

  expect(await issuerBehind(3)).toMatch(/token$/);
  await expect(issuerBehind(4)).rejects.toThrow("has no metadata");
});
