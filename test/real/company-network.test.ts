import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { expect, test } from "vitest";
import { home, inEachMode, reference, textOf, toolyard } from "../e2e/harness.ts";
import { addNode, inboxOf, startNode } from "../e2e/hub-harness.ts";
import { devBox, toolNode } from "../e2e/node-harness.ts";
import { OPEN } from "../e2e/team-harness.ts";
import { serveChatModels } from "../fixtures/chat-models/serve.mjs";
import { listen } from "../fixtures/loopback.mjs";
import { serveRawIssuer, signIn } from "../fixtures/raw-issuer.mjs";
import { listing, packaged, startRegistry } from "../fixtures/registry.mjs";
import { sdk1Http } from "../fixtures/sdk-handlers.mjs";
import { createSdk1Server } from "../fixtures/sdk-servers.mjs";
import { ADMIN_TOKEN } from "../support/api-client.mjs";
import { condaBin } from "./cache.mjs";
import { companyNetwork, PASSWORD } from "./squid.ts";

const serveMcp = () => listen(sdk1Http(createSdk1Server).handle);
const plainUrlOf = ({ url }) => url.replace("127.0.0.1", "plain.outside.test");

/** The two documents of an identity provider, and a token that it has signed. */
async function identityProvider(network) {
  const { publicKey, privateKey } = await generateKeyPair("ES256");
  const keys = [await exportJWK(publicKey)];
  const server = await listen(
    (request, response) => {
      const document = request.url === "/keys" ? { keys } : { issuer, jwks_uri: `${issuer}/keys` };
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(document));
    },
    { path: "" },
  );
  const issuer = network.publish("id", server.url);
  const claims = { iss: issuer, aud: "toolyard", sub: "ada", preferred_username: "ada" };
  const signed = new SignJWT(claims)
    .setIssuedAt()
    .setExpirationTime("10m")
    .setProtectedHeader({ alg: "ES256" });
  return { oidc: { issuer, audience: "toolyard" }, token: await signed.sign(privateKey) };
}

inEachMode("behind a company's proxy", (mode) => {
  test("the gateway reaches servers, issuers, the registry, models and its identity provider", async () => {
    const network = await companyNetwork();
    const [mcp, docs, models] = [await serveMcp(), await serveRawIssuer(), await serveChatModels()];
    const registry = await startRegistry([
      listing("com.acme/tides", { packages: [packaged("npm", "tides")] }),
    ]);
    const docsUrl = network.publish("docs", docs.url);
    docs.origin = new URL(docsUrl).origin;
    const { local } = models.providers;
    const { oidc, token } = await identityProvider(network);
    const running = await toolyard({
      mode,
      env: network.env,
      servers: {
        secure: { url: network.publish("mcp", mcp.url) },
        plain: { url: plainUrlOf(mcp) },
        near: { url: mcp.url },
        docs: { url: docsUrl },
      },
      settings: {
        ...OPEN,
        auth: { oidc },
        registry: { url: network.publish("registry", registry.url) },
        providers: { local: { ...local, base_url: network.publish("models", local.base_url) } },
      },
    });
    const { api, call } = running;

    await signIn(running, "docs");
    for (const name of ["secure", "plain", "near", "docs"])
      expect(textOf(await call(`${name}__echo`))).toBe("{}");
    expect((await api("GET", "/registry?q=tides")).text).toContain("com.acme/tides");
    models.will("Hello.");
    expect((await api("POST", "/chat", { model: "local", message: "Go" })).body.text).toBe("Hello.");
    expect((await api("GET", "/me", undefined, { token })).text).toContain('"ada"');

    expect(network.log()).toMatch(/POST http:\/\/plain\.outside\.test/);
    expect(network.log()).not.toContain("http://127.0.0.1");
    expect(mcp.requests.filter(({ headers }) => headers["proxy-authorization"])).toEqual([]);
  });

  test("a Python server and a Node one inherit the proxy and the certificate authority", async () => {
    const network = await companyNetwork();
    const site = await listen((_request, response) => response.end("From outside."), { path: "" });
    const env = { ...network.env, SSL_CERT_FILE: network.env.NODE_EXTRA_CA_CERTS };
    const servers = { fetch: { command: condaBin("mcp-server-fetch") }, everything: reference("everything") };
    const { call } = await toolyard({ mode, env, servers });

    const page = await call("fetch__fetch", { url: network.publish("mcp", site.url), raw: true });

    expect(textOf(page)).toContain("From outside.");
    expect(JSON.parse(textOf(await call("everything__get-env")))).toMatchObject(env);
  });
});

test("the CLI, a node's tunnel, its web tool and the webhook go through the proxy", async () => {
  const network = await companyNetwork();
  const { env } = network;
  const hook = await listen((_request, response) => response.end());
  const approvals = { webhook: { url: network.publish("hooks", hook.url), secret: "secret" } };
  const running = await toolyard({
    env,
    settings: { approvals },
    args: ["--allowed-host", "hub.outside.test"],
  });
  const hub = network.publish("hub", running.url);

  const node = startNode(hub, await addNode(running, { id: "box" }), { box: devBox({ env }) });
  await node.connected();
  const user = home({ env: { ...env, TOOLYARD_URL: hub, TOOLYARD_TOKEN: ADMIN_TOKEN } });
  const ran = user.run(["mcp", "run", "box", "shell", JSON.stringify(node.risky("far"))]);
  const inbox = inboxOf(running);
  await inbox.approve(await inbox.next());
  expect([(await ran).code, node.runs()]).toEqual([0, ["far"]]);
  await expect.poll(() => hook.requests.length).toBe(2);

  const input = `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" })}\n`;
  const bridge = user.start(["stdio"]);
  bridge.child.stdin.write(input);
  await bridge.printed(/box__shell/).finally(() => bridge.stop());

  const jina = await listen((_request, response) => response.end("# A page"), { path: "" });
  const settings = { search: { jina: { base_url: network.publish("jina", jina.url) } } };
  const { done } = await toolNode(["--tools", "read_url"], { env, settings });
  expect(await done("read_url", { url: "https://example.com" })).toBe("# A page");
});

test("a failure names the proxy or the certificate, and never the password", async () => {
  const network = await companyNetwork();
  const mcp = await serveMcp();
  const secure = network.publish("mcp", mcp.url);
  const servers = {
    secure: { url: secure },
    plain: { url: plainUrlOf(mcp) },
    port: { url: plainUrlOf(mcp).replace("http", "https") },
  };
  const errorsWith = async (env) => {
    const { server, log } = await toolyard({ servers, env: { ...network.env, ...env } });
    expect(log()).not.toMatch(/word-of-the-proxy/);
    return Promise.all(Object.keys(servers).map(async (name) => (await server(name)).error));
  };
  const wrong = network.proxy.replace(encodeURIComponent(PASSWORD), "wrong-word-of-the-proxy");
  const asksPassword = expect.stringContaining(
    `cannot be reached: the proxy ${network.address} asks for a user`,
  );

  expect(await errorsWith({ HTTPS_PROXY: wrong, http_proxy: wrong })).toEqual(Array(3).fill(asksPassword));
  expect(await errorsWith({ NODE_EXTRA_CA_CERTS: "" })).toEqual([
    expect.stringContaining("name that file in NODE_EXTRA_CA_CERTS"),
    undefined,
    expect.stringContaining(`the proxy ${network.address} answered HTTP 403`),
  ]);

  const node = startNode(
    new URL(secure).origin,
    { id: "box", token: "t" },
    { box: devBox({ env: { HTTPS_PROXY: wrong } }) },
  );
  await node.printed(/the proxy \S+ asks for a user/);
  const refused = await home({ env: { HTTPS_PROXY: "http://ada:a#b@proxy" } }).run(["serve", "--port", "0"]);
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining("HTTPS_PROXY is not a URL")]);
});

test("through a proxy too, a public server cannot point a sign-in at a private name", async () => {
  const network = await companyNetwork();
  const docs = await serveRawIssuer({ resource: { authorization_servers: ["https://vault.internal"] } });
  const url = network.publish("docs", docs.url);
  docs.origin = new URL(url).origin;
  const running = await toolyard({ env: network.env, servers: { docs: { url } } });

  await expect(signIn(running, "docs")).rejects.toThrow("leads to an address that is not public");
  expect(network.log()).not.toContain("vault.internal");
});
