import { expect, test } from "vitest";
import { inProcessGateway } from "../fixtures/gateway.mjs";
import { ADMIN_TOKEN, fixture, toolyard } from "./harness.ts";
import { addNode, inboxOf } from "./hub-harness.ts";
import { jobsAt } from "./jobs-harness.ts";
import { guardedServer, issue, member } from "./team-harness.ts";

/** The statuses for nobody, another member, the member who owns what is named, and an admin, in that order. */
const all = (status) => [status, status, status, status];
const known = (status) => [401, status, status, status];
const admins = (status) => [401, 403, 403, status];
const OWNERS = [401, 404, 200, 200];

const LIST = { jsonrpc: "2.0", id: 1, method: "tools/list" };
const definition = fixture("plain");

/** By route: the statuses, the path to try if it has parameters, and the body. They are tried in this order. */
const expectations = ({ job, token, approval }) => ({
  "GET /healthz": [all(200)],
  "GET /readyz": [all(200)],
  "GET /": [all(200)],
  "GET /frame": [all(200)],
  "GET /assets/:file": [all(404), "..%2f..%2ftoolyard.js"],
  "GET /metrics": [[401, 403, 200, 200]],
  "GET /.well-known/oauth-protected-resource/*": [all(200), "mcp"],
  "GET /.well-known/oauth-authorization-server/*": [all(200), ""],
  "GET /.well-known/openid-configuration": [all(200)],
  "GET /.well-known/*": [all(404), "other"],
  "GET /oauth/jwks": [all(200)],
  ...Object.fromEntries(
    ["register", "device", "token", "revoke"].flatMap((name) => [
      [`OPTIONS /oauth/${name}`, [all(204)]],
      [`POST /oauth/${name}`, [all(400)]],
    ]),
  ),
  "GET /oauth/authorize": [all(401)],
  "POST /oauth/authorize": [all(403)],
  "GET /device": [all(401)],
  "POST /device": [all(403)],
  "GET /invitation": [all(404)],
  "POST /invitation": [all(403)],
  "GET /set-up": [all(401)],
  "POST /set-up": [all(403)],
  "GET /sign-in": [all(200)],
  "POST /sign-in": [all(403)],
  "POST /sign-out": [all(403)],
  "GET /sign-in/provider": [all(404)],
  "GET /sign-in/callback": [all(400)],
  "GET /sign-in/server": [all(401)],
  "GET /oauth/callback": [all(400)],
  "ALL /mcp": [known(200), "", LIST],
  "ALL /mcp/servers/:name": [[401, 404, 200, 200], "plain", LIST],
  "ALL /mcp/profiles/:name": [known(200), "default", LIST],
  "GET /tunnel/:id": [all(400), "hers"],
  "GET /node/:id/oauth/callback": [[401, 404, 403, 404], "hers"],
  "ALL /node/:id/mcp": [[401, 404, 200, 404], "hers", { ...LIST, method: "ping" }],
  "ALL /node/:id/*": [[401, 404, 403, 404], "hers"],
  "GET /scim/v2/ServiceProviderConfig": [admins(200)],
  "GET /scim/v2/ResourceTypes/:id?": [admins(200), "User"],
  "GET /scim/v2/Schemas/:id?": [admins(404), "none"],
  "GET /scim/v2/Users": [admins(200)],
  "POST /scim/v2/Users": [admins(201), "", { userName: "provisioned" }],
  "GET /scim/v2/Users/:id": [admins(404), "none"],
  "PUT /scim/v2/Users/:id": [admins(404), "none", { userName: "x" }],
  "PATCH /scim/v2/Users/:id": [admins(404), "none", { Operations: [] }],
  "DELETE /scim/v2/Users/:id": [admins(404), "none"],
  "GET /scim/v2/Groups": [admins(200)],
  "POST /scim/v2/Groups": [admins(201), "", { displayName: "pushed" }],
  "GET /scim/v2/Groups/:id": [admins(404), "none"],
  "PUT /scim/v2/Groups/:id": [admins(404), "none", { displayName: "x" }],
  "PATCH /scim/v2/Groups/:id": [admins(404), "none", { Operations: [] }],
  "DELETE /scim/v2/Groups/:id": [admins(404), "none"],
  "GET /api/v1/openapi.json": [known(200)],
  "GET /api/v1/diagnostics": [admins(200)],
  "GET /api/v1/me": [known(200)],
  "GET /api/v1/events": [known(200)],
  "GET /api/v1/first-steps": [admins(200)],
  "GET /api/v1/chats": [known(200)],
  "GET /api/v1/chats/:id": [known(404), "none"],
  "DELETE /api/v1/chats/:id": [known(404), "none"],
  "GET /api/v1/chats/:id/answer": [known(200), "none"],
  "POST /api/v1/chats/:id/stop": [known(204), "none"],
  "POST /api/v1/chats/:id/questions/:question": [known(404), "none", { action: "decline" }],
  "GET /api/v1/tools": [known(200)],
  "GET /api/v1/tools/search": [known(400)],
  "POST /api/v1/tools/:name/call": [OWNERS, "plain__echo"],
  "DELETE /api/v1/session": [known(400)],
  "GET /api/v1/search/stats": [admins(200)],
  "POST /api/v1/search/forget": [[401, 403, 200, 200], "", { user: "ada" }],
  "GET /api/v1/pins": [known(200)],
  "PUT /api/v1/pins/:name": [OWNERS, "plain__echo"],
  "DELETE /api/v1/pins/:name": [[401, 404, 204, 204], "plain__echo"],
  "GET /api/v1/servers": [known(200)],
  "GET /api/v1/servers/:name": [OWNERS, "plain"],
  "GET /api/v1/servers/:name/tools": [OWNERS, "plain"],
  "POST /api/v1/servers/:name/run": [OWNERS, "plain", { calls: [{ tool: "echo" }] }],
  "POST /api/v1/servers/:name/refresh": [admins(200), "plain"],
  "POST /api/v1/servers": [admins(201), "", { name: "new", definition }],
  "POST /api/v1/servers/import": [admins(200), "", { text: "{}" }],
  "PUT /api/v1/servers/:name": [admins(200), "new", { definition }],
  "DELETE /api/v1/servers/:name": [admins(204), "new"],
  "GET /api/v1/servers/:name/held": [admins(200), "plain"],
  "POST /api/v1/servers/:name/accept": [admins(409), "plain", { ids: ["none"] }],
  "GET /api/v1/nodes": [known(200)],
  "POST /api/v1/nodes": [[401, 403, 201, 409], "", { id: "another" }],
  "GET /api/v1/nodes/:id": [OWNERS, "hers"],
  "PATCH /api/v1/nodes/:id": [OWNERS, "hers", { shared: false }],
  "POST /api/v1/nodes/:id/test": [OWNERS, "hers"],
  "POST /api/v1/nodes/:id/command": [OWNERS, "hers", {}],
  "DELETE /api/v1/nodes/:id": [[401, 404, 204, 404], "hers"],
  "GET /api/v1/approvals": [known(200)],
  "GET /api/v1/approvals/:id": [OWNERS, approval],
  "POST /api/v1/approvals/:id/deny": [admins(200), approval],
  "POST /api/v1/approvals/:id/approve": [admins(409), approval],
  "GET /api/v1/standing-approvals": [known(200)],
  "DELETE /api/v1/standing-approvals/:id": [[401, 403, 404, 404], "none"],
  "POST /api/v1/access/explain": [admins(200), "", { user: "ada", tool: "plain/echo" }],
  "POST /api/v1/servers/:name/mcp": [OWNERS, "plain", LIST],
  "GET /api/v1/registry": [admins(200)],
  "GET /api/v1/sign-ins": [known(200)],
  "POST /api/v1/sign-ins": [known(400), "", { callback: { state: "guessed" } }],
  "POST /api/v1/servers/:name/sign-in": [OWNERS, "docs"],
  "DELETE /api/v1/servers/:name/sign-in": [OWNERS, "docs"],
  "GET /api/v1/jobs": [known(200)],
  "POST /api/v1/jobs": [[401, 404, 202, 202], "", { tool: "plain__echo" }],
  "GET /api/v1/jobs/:id": [OWNERS, job],
  "GET /api/v1/jobs/:id/events": [OWNERS, job],
  "POST /api/v1/jobs/:id/questions/:question": [[401, 404, 404, 403], job, { action: "decline" }],
  "POST /api/v1/jobs/:id/cancel": [OWNERS, job],
  "DELETE /api/v1/jobs/:id": [[401, 404, 204, 404], job],
  "POST /api/v1/jobs/cancel": [[401, 403, 200, 200], "", { user: "ada" }],
  "POST /api/v1/jobs/delete": [[401, 403, 200, 200], "", { user: "ada" }],
  "GET /api/v1/models": [known(200)],
  "POST /api/v1/chat": [known(400), "", { message: "No model is set up." }],
  "GET /api/v1/users": [admins(200)],
  "POST /api/v1/users": [admins(201), "", { name: "new" }],
  "PATCH /api/v1/users/:name": [admins(200), "new", { role: "admin" }],
  "POST /api/v1/users/:name/invitation": [admins(201), "new"],
  "POST /api/v1/users/:name/disable": [admins(204), "new"],
  "POST /api/v1/users/:name/enable": [admins(204), "new"],
  "DELETE /api/v1/users/:name": [admins(204), "new"],
  "GET /api/v1/tokens": [known(200)],
  "POST /api/v1/tokens": [[401, 403, 201, 201], "", { user: "ada" }],
  "DELETE /api/v1/tokens/:id": [[401, 404, 204, 404], token],
  "GET /api/v1/profiles": [admins(200)],
  "GET /api/v1/profiles/:name": [admins(200), "default"],
  "PUT /api/v1/profiles/:name": [admins(200), "new", {}],
  "DELETE /api/v1/profiles/:name": [admins(204), "new"],
  "POST /api/v1/scripts": [known(200), "", { code: "return 1" }],
  "PUT /api/v1/scripts/:name": [admins(200), "new", { description: "One", code: "return 1" }],
  "GET /api/v1/scripts": [admins(200)],
  "GET /api/v1/scripts/:name": [admins(200), "new"],
  "DELETE /api/v1/scripts/:name": [admins(204), "new"],
  "GET /api/v1/secrets": [known(200)],
  "DELETE /api/v1/secrets/:name": [[401, 404, 204, 404], "OF_ADA"],
  "PUT /api/v1/secrets/:name": [known(204), "KEY", { value: "x" }],
  "GET /api/v1/audit": [known(200)],
  "GET /api/v1/audit/summary": [known(200)],
  "GET /api/v1/audit/export": [known(200)],
  "GET /api/v1/audit/usage": [admins(200)],
  "GET /api/v1/audit/unused-tools": [admins(200)],
});

/** The gateway's own table of routes, without its middleware. */
async function routeTable() {
  const { routes } = await inProcessGateway();
  return [...new Set(routes.map(({ method, path }) => `${method} ${path}`))].filter(
    (route) => !/^ALL [^:]*\*$/.test(route),
  );
}

test("every route answers nobody, a member, another member and an admin as it should", async () => {
  const { servers } = await guardedServer();
  const profiles = {
    default: { approval: { "*/pid": "prompt" } },
    others: { allow: ["plain/*", "docs/*"], deny: ["*"] },
  };
  const running = await toolyard({ servers: { ...servers, plain: definition }, settings: { profiles } });
  const [ada, bob, cy] = await Promise.all([
    member(running, "ada", { scopes: ["call", "approve"] }),
    member(running, "bob", { profile: "others" }),
    member(running, "cy", { scopes: ["call", "approve"] }),
  ]);
  const jobs = jobsAt(running, ada.token);
  const { id: job } = await jobs.ended(await jobs.submit("plain__echo"));
  await ada.api("PUT", "/secrets/OF_ADA", { value: "hers" });
  await addNode(ada, { id: "hers" });
  await jobs.submit("plain__pid");
  const { id: approval } = await inboxOf(ada).next();
  const expected = expectations({ job, approval, token: (await issue(running, { user: "ada" })).id });
  expect(Object.keys(expected).sort()).toEqual((await routeTable()).sort());

  for (const [route, [statuses, parameter, body]] of Object.entries(expected)) {
    const [method, path] = route
      .replace("ALL", "POST")
      .replace(/:\w+|\*/, parameter)
      .split(" ");
    async function ask(token) {
      const headers = {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(body && { "content-type": "application/json" }),
      };
      const response = await fetch(running.url + path, { method, headers, body: JSON.stringify(body) });
      const isEndless = path.endsWith("/events") && response.ok;
      return {
        status: response.status,
        text: (await (isEndless ? response.body.cancel() : response.text())) ?? "",
      };
    }
    // A member who may use the same servers learns nothing of hers either.
    if (method === "GET" || /(jobs|tokens|nodes|approvals)\/:/.test(route)) {
      const { status, text } = await ask(cy.token);
      expect(text, route).not.toMatch(new RegExp(`"ada"|OF_ADA|${ada.id}|${job}`));
      if (/:id/.test(route) && !/tunnel|scim|chats/.test(route)) expect(status, route).toBe(404);
    }
    const answered = [];
    for (const token of [undefined, bob.token, ada.token, ADMIN_TOKEN])
      answered.push((await ask(token)).status);
    expect.soft(answered, route).toEqual(statuses);
  }
});
