import { expect } from "vitest";
import { serveGuarded } from "../fixtures/guarded.mjs";
import { serveIssuer } from "../fixtures/issuer.mjs";
import { browser } from "../support/browser.mjs";
import { submit } from "../support/consent.mjs";

/** Settings under which every member may use everything. */
export const OPEN = { profiles: { default: {} } };

/** An API client that sends this token. */
export function apiWithToken({ api, call }, token) {
  const as = (method, path, body) => api(method, path, body, { token });
  return {
    token,
    api: as,
    call: (tool, args) => call(tool, args, { token }),
    toolNames: async () => (await as("GET", "/tools")).body.tools.map(({ name }) => name),
  };
}

export async function issue(running, tokenFields) {
  const { status, body } = await running.api("POST", "/tokens", tokenFields);
  expect(status, body.detail).toBe(201);
  return { ...apiWithToken(running, body.token), id: body.id, warnings: body.warnings };
}

/** A new user with a token. */
export async function member(running, name, { scopes, ...attributes } = {}) {
  const { status, body } = await running.api("POST", "/users", { name, ...attributes });
  expect(status, body.detail).toBe(201);
  return issue(running, { user: name, scopes });
}

/** An issuer, a server that takes its tokens, and that server's mcp.json block. */
export async function guardedServer(oauth = {}, issuerOptions = {}, metadata = {}) {
  const issuer = await serveIssuer(issuerOptions);
  const server = await serveGuarded(issuer, metadata);
  return { issuer, server, servers: { docs: { url: server.url, oauth } } };
}

/** Signs in to "docs" through the API and a browser, and resolves with the page at the end. */
export async function signInAs(who, { api, token }) {
  const { status, body } = await api("POST", "/servers/docs/sign-in");
  expect(status, body.detail).toBe(200);
  const theirs = browser(who);
  if (token) await theirs.signIn(new URL(body.url).origin, token);
  return theirs.visit(body.url);
}

/** Runs `toolyard mcp login docs`, with a browser for the URL that it prints. */
export async function logInAs(who, user, ...flags) {
  const login = user.start(["mcp", "login", "docs", "--no-browser", "--port", "0", ...flags]);
  const [url] = await login.printed(/^http\S+(?=\n)/m).catch(() => []);
  const page = url && (await browser(who).visit(url));
  return { code: await login.exited, stdout: login.stdout, stderr: login.stderr, page };
}

/** A new user's browser, after they have followed their invitation. */
export async function invited({ api }, name, attributes = {}) {
  await api("POST", "/users", { name, ...attributes });
  const theirs = browser();
  const { url } = (await api("POST", `/users/${name}/invitation`)).body;
  expect((await submit(theirs, url, {}, { redirect: "manual" })).status).toBe(303);
  return theirs;
}
