import { expect } from "vitest";
import { client, textOf, toolyard } from "../e2e/harness.ts";
import { issue, member, OPEN } from "../e2e/team-harness.ts";
import { listen } from "../fixtures/loopback.mjs";

/** Toolyard with these servers, and the members Ada and Bob, who may use them all. */
export async function team(mode, options) {
  const running = await toolyard({ mode, settings: OPEN, ...options });
  const { servers } = (await running.api("GET", "/servers")).body;
  expect(servers.filter(({ state }) => state !== "ready")).toEqual([]);
  const { users } = (await running.api("GET", "/users")).body;
  // After a restart they are there already.
  if (!users.some(({ name }) => name === "ada"))
    for (const name of ["ada", "bob"]) await member(running, name);

  /** Starts a conversation. The function that it gives calls a tool, and resolves with the result's text. */
  async function startConversation(user, kind) {
    const { token } = await issue(running, { user });
    const connected = await client(kind, `${running.url}/mcp`, { token });
    const attempt = (name, args = {}) => connected.callTool({ name, arguments: args });
    async function call(name, args = {}) {
      const result = await attempt(name, args);
      expect(result.isError ?? false, `${user} on ${kind}, ${name}: ${textOf(result)}`).toBe(false);
      return textOf(result);
    }
    return Object.assign(call, { attempt });
  }
  return {
    ...running,
    startConversation,
    both: (kind) => Promise.all([startConversation("ada", kind), startConversation("bob", kind)]),
  };
}

/** A site whose page `/as/<name>` signs that name in with a cookie, and whose pages all show who is signed in. */
export async function serveSite() {
  const { url } = await listen(
    (request, response) => {
      const [, name] = /^\/as\/(\w+)/.exec(request.url) ?? [];
      const who = name ?? /who=(\w+)/.exec(request.headers.cookie ?? "")?.[1] ?? "nobody";
      if (name) response.setHeader("set-cookie", `who=${name}; Path=/; Max-Age=3600`);
      response
        .writeHead(200, { "content-type": "text/html" })
        .end(`<title>Hello ${who}</title><h1>Hello ${who}</h1>`);
    },
    { path: "" },
  );
  return url;
}
