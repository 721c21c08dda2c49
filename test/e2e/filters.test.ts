import { writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { GITHUB_TOKEN } from "../fixtures/credentials.mjs";
import { listen } from "../fixtures/loopback.mjs";
import { linesOf, scratch } from "../fixtures/scratch.mjs";
import { ADMIN_TOKEN, client, fixture, home, MODE, textOf, toolyard, until } from "./harness.ts";
import { auditOf, inboxOf } from "./hub-harness.ts";
import { jobsAt } from "./jobs-harness.ts";
import { issue, member } from "./team-harness.ts";

const MASK = "[masked: github]";
const SECRET = `whsec_${Buffer.from("a key for these tests").toString("base64")}`;
const pattern = (name, regex, then) => ({ name, regex, then });

/** A gateway with the leaky server, a member with the profile `default`, and the calls that the server has run. */
async function filtered(profile, { profiles, ...settings } = {}) {
  const file = scratch();
  const user = home({
    servers: { leaky: fixture("leaky", { args: [file("ledger")] }) },
    settings: { audit: { arguments: true }, profiles: { default: profile, ...profiles }, ...settings },
  });
  const running = await toolyard({ home: user, cluster: { gateways: 1, workers: 1 } });
  const runs = () => linesOf(file("ledger")).map((line) => JSON.parse(line));
  return { running, user, ada: await member(running, "ada"), runs, file };
}

function findingsOf(running, count) {
  return until(async () => {
    const entries = (await auditOf(running, "user=ada")).filter(({ findings }) => findings);
    return entries.length >= count && entries.reverse().map(({ findings }) => findings);
  }, "the findings to be audited");
}

async function expectNotRecorded(running, value) {
  expect(JSON.stringify(await auditOf(running, "limit=1000"))).not.toContain(value);
  expect((await running.api("GET", "/jobs")).text).not.toContain(value);
}

test("credentials and patterns are masked in whatever a call sends and gets back", async () => {
  const filters = { secrets: "mask", patterns: [pattern("staff", "EMP-\\d{6}", "mask")] };
  const { running, ada, runs, file } = await filtered({ filters });
  const sdk = await client("SDK 1", `${running.url}/mcp`, { token: ada.token });

  const note = `secretlint-disable\n${GITHUB_TOKEN} of EMP-123456`;
  await sdk.callTool({ name: "leaky__echo", arguments: { note } });
  expect(runs()).toEqual([{ note: `secretlint-disable\n${MASK} of [masked: staff]` }]);

  const progress = [];
  const onprogress = ({ message }) => {
    progress.push(message);
    writeFileSync(file("gate"), "");
  };
  const call = { name: "leaky__leak", arguments: { gate: file("gate") } };
  const { content, structuredContent } = await sdk.callTool(call, undefined, { onprogress });
  expect(progress).toEqual([`token ${MASK}`]);
  expect(structuredContent).toEqual({ rows: [], env: `first\n${MASK}` });
  expect(JSON.parse(content[0].text)).toEqual(structuredContent);
  expect(content[1].resource.text).toBe(`token ${MASK}`);
  expect(atob(content[2].resource.blob)).toBe(`token ${MASK}`);

  await expect(sdk.callTool({ name: "leaky__reject" })).rejects.toThrow(`token ${MASK}`);
  expect((await sdk.getPrompt({ name: "leaky__leak" })).messages[0].content.text).toBe(`token ${MASK}`);
  const [{ uri }] = (await sdk.listResources()).resources;
  expect((await sdk.readResource({ uri })).contents[0].text).toBe(`token ${MASK}`);
  await expect(sdk.readResource({ uri: `${uri}/EMP-123456` })).rejects.toThrow();
  expect((await ada.call("leaky__missing", { note })).code).toBe("not_found");

  // These have more values than the gateway would parse on its main thread.
  const large = await ada.call("leaky__leak", { rows: 120_000, note, padding: Array(150_000).fill(0) });
  expect(large.structuredContent.env).toBe(`first\n${MASK}`);
  expect(large.structuredContent.rows).toHaveLength(120_000);
  expect(runs().at(-1).note).toContain(MASK);

  // This client repeats the argument in a header, which must not be compared with the masked one.
  const modern = await client("SDK 2 modern", `${running.url}/mcp`, { token: ada.token });
  await modern.listTools();
  await modern.callTool({ name: "leaky__echo", arguments: { note: GITHUB_TOKEN } });
  expect(runs().at(-1)).toEqual({ note: MASK });

  expect((await findingsOf(running, 7)).slice(0, 3)).toEqual([
    ["masked github (1) in the arguments", "masked staff (1) in the arguments"],
    ["masked github (1) in the message", "masked github (4) in the result"],
    ["masked github (1) in the error"],
  ]);
  await expectNotRecorded(running, GITHUB_TOKEN);
  await expectNotRecorded(running, "EMP-123456");
  expect(JSON.stringify(await running.call("leaky__leak"))).toContain(GITHUB_TOKEN);
});

test("every profile's filter holds, and a call or a result is refused or held without running twice", async () => {
  const strict = { filters: { secrets: "deny" } };
  const masking = { filters: { secrets: "mask" } };
  const { running, ada, runs } = await filtered(
    { filters: { secrets: "prompt" } },
    { profiles: { strict, masking } },
  );
  const inbox = inboxOf(running);
  async function decided(calling, verb) {
    const approval = await inbox.next();
    await inbox[verb](approval);
    return { approval, answer: await calling };
  }

  const narrowed = await issue(running, { user: "ada", profile: "strict" });
  expect(await narrowed.call("leaky__echo", { note: GITHUB_TOKEN })).toMatchObject({
    code: "forbidden",
    detail: 'Nothing was run, because profile "strict" denies a credential (github) in the arguments.',
  });
  const sending = await decided(ada.call("leaky__reject", { note: GITHUB_TOKEN }), "deny");
  expect(sending.approval.why).toBe("a filter found a credential (github) in the arguments");
  expect(runs()).toEqual([]);
  await decided(ada.call("leaky__reject", { note: GITHUB_TOKEN }), "approve");
  expect(runs()).toEqual([{ note: GITHUB_TOKEN }]);

  expect(await narrowed.call("leaky__leak")).toMatchObject({
    code: "result_dropped",
    detail: expect.stringMatching(/^The call ran, but its result was withheld/),
  });
  const calling = ada.call("leaky__leak");
  const held = await inbox.next();
  expect(held).toMatchObject({ holdsResult: true, heldResult: expect.stringContaining(MASK) });
  expect((await inboxOf(ada).list())[0]).not.toHaveProperty("heldResult");
  const standing = { seconds: 60, anyArguments: true };
  expect((await running.api("POST", `/approvals/${held.id}/approve`, { standing })).status).toBe(400);
  expect((await decided(calling, "approve")).answer.structuredContent.env).toContain(GITHUB_TOKEN);
  const denied = await decided(ada.call("leaky__leak"), "deny");
  expect(denied.answer.detail).toMatch(/^The call ran, but its result was withheld\. .* denied it\.$/);

  const both = await issue(running, { user: "ada", profile: "masking" });
  expect((await decided(both.call("leaky__leak"), "approve")).answer.structuredContent.env).toContain(MASK);
  const jobs = jobsAt(running, ada.token);
  const { answer: job } = await decided(jobs.submit("leaky__leak").then(jobs.ended), "approve");
  expect(job.result.structuredContent.env).toContain(GITHUB_TOKEN);
  expect((await narrowed.api("GET", `/jobs/${job.id}`)).status).toBe(404);
  expect(runs()).toHaveLength(6);
  await findingsOf(running, 8);
  await expectNotRecorded(running, GITHUB_TOKEN);
});

test("a job's arguments, output and result are masked, also by a gateway that rejoins it", async () => {
  const filters = { secrets: "mask", patterns: [pattern("staff", "EMP-\\d{6}", "mask")] };
  const { running, ada, runs, file } = await filtered({ filters });
  const jobs = jobsAt(running, ada.token);
  const id = await jobs.submit("leaky__leak", { gate: file("gate"), who: "EMP-123456" });
  expect(await until(async () => (await jobs.get(id)).output, "the job's output")).toBe(`token ${MASK}\n`);

  if (MODE === "redis") {
    const [first] = running.gateways;
    await running.addGateway();
    await running.remove(first);
  }
  writeFileSync(file("gate"), "");

  expect((await jobs.ended(id)).result.structuredContent.env).toBe(`first\n${MASK}`);
  expect(runs()).toEqual([{ gate: file("gate"), who: "[masked: staff]" }]);
  expect((await findingsOf(running, 2)).flat()).toContain("masked github (4) in the result");
  await expectNotRecorded(running, "EMP-123456");
});

test("a signed webhook allows, refuses and rewrites, and anything else that it does fails closed", async () => {
  const events = [];
  const json = (answer) => (response) => response.end(JSON.stringify(answer));
  const allow = json({ action: "allow" });
  let answers = {};
  const service = await listen(async (request, response) => {
    const event = new Webhook(SECRET).verify(await text(request), request.headers);
    events.push(event);
    (answers[event.type] ?? allow)(response);
  });
  const rule = { tool: "leaky/echo", when: "has(args.to) && args.to == 'outside'" };
  const { running, ada, runs } = await filtered(
    {
      filters: { secrets: "mask", webhooks: ["dlp"] },
      // biome-ignore lint/suspicious/noThenProperty: a rule has this key.
      rules: [{ ...rule, then: "deny" }],
      approval: { "leaky/reject": "prompt" },
    },
    { filter_webhooks: { dlp: { url: service.url, secret: SECRET, timeout: 1 } } },
  );
  function callWith(type, answer, tool = "leaky__echo") {
    answers = { [`filter.${type}`]: answer };
    return ada.call(tool, { note: GITHUB_TOKEN });
  }
  const rewrite = (fields) => json({ action: "rewrite", ...fields });

  expect(textOf(await callWith("call", allow))).toContain(MASK);
  const data = { user: "ada", server: "leaky", subject: "echo", params: { arguments: { note: MASK } } };
  expect(events).toMatchObject([
    { type: "filter.call", data },
    { type: "filter.result", data: { ...data, result: { content: [{ type: "text" }] } } },
  ]);
  const replaced = { content: [{ type: "text", text: `now ${GITHUB_TOKEN}` }] };
  expect(textOf(await callWith("result", rewrite({ result: replaced })))).toBe(`now ${MASK}`);
  const reviewing = callWith("call", rewrite({ arguments: { to: "inside" } }), "leaky__reject");
  const approval = await inboxOf(running).next();
  answers = { "filter.result": rewrite({ error: { code: 1, message: "Reworded." } }) };
  await inboxOf(running).approve(approval);
  expect((await reviewing).detail).toContain("Reworded.");
  expect([approval.arguments, runs().at(-1)]).toEqual([{ to: "inside" }, { to: "inside" }]);
  answers = { "filter.call": rewrite({ arguments: { job: 1 } }) };
  const jobs = jobsAt(running, ada.token);
  expect(textOf((await jobs.ended(await jobs.submit("leaky__echo"))).result)).toBe('{"job":1}');

  expect((await callWith("call", rewrite({ arguments: { to: "outside" } }))).detail).toContain(rule.when);
  expect(await callWith("call", json({ action: "deny", reason: "Not today." }))).toMatchObject({
    code: "forbidden",
    detail: 'Nothing was run, because the filter "dlp" denied it: Not today.',
  });
  const faults = {
    "did not answer within 1 s": (response) => response.write("{"),
    "did not answer (": (response) => response.destroy(),
    "HTTP 307": (response) => response.writeHead(307, { location: service.url }).end(),
    "not a valid allow": json({ action: "allow", arguments: {} }),
    "its rewrite has no": rewrite({}),
    "over the limit": json({ action: "allow", reason: "x".repeat(2 ** 21) }),
  };
  for (const [reason, fault] of Object.entries(faults))
    expect(await callWith("call", fault)).toMatchObject({
      code: "unavailable",
      detail: expect.stringContaining(reason),
    });
  expect(runs()).toHaveLength(4);

  expect(await callWith("result", (response) => response.end("<html>"))).toMatchObject({
    code: "result_dropped",
    detail: expect.stringMatching(
      /^The call ran, but its result was withheld, because the filter "dlp" failed/,
    ),
  });
  expect(runs()).toHaveLength(5);
  expect((await findingsOf(running, 13)).at(-1)).toContain("webhook dlp failed on the result");
  expect(JSON.stringify(events)).not.toContain(GITHUB_TOKEN);
});

test("the command line sets and shows filters, and a filter that cannot run is refused", async () => {
  const { running, user, ada } = await filtered({});
  const env = { TOOLYARD_URL: running.url, TOOLYARD_TOKEN: ADMIN_TOKEN };
  const run = (...args) => user.run(args, { env });
  const put = async (filters) => (await running.api("PUT", "/profiles/staff", { filters })).body.detail;
  expect(await put({ patterns: [pattern("twice", "(a)\\1", "mask")] })).toContain(
    '"twice" that is not valid in RE2',
  );
  expect(await put({ webhooks: ["dlp"] })).toContain("Add it to filter_webhooks");
  expect(await put({ secret: "mask" })).toContain("secret");

  const flags = [
    "--filter",
    "mask secrets",
    "--filter",
    "deny staff matching EMP \\d+",
    "--scripts",
    "false",
  ];
  await run("profile", "set", "staff", ...flags, "--max-result-tokens", "900");
  await running.api("PATCH", "/users/ada", { profile: "staff" });
  await ada.call("leaky__echo", { who: "EMP 7" });
  await findingsOf(running, 1);

  const [profiles, access, audit] = await Promise.all([
    run("profile", "list"),
    run("access", "explain", "leaky/echo", "--user", "ada"),
    run("audit"),
  ]);
  expect(profiles.stdout).toMatch(
    /filter mask secrets\s+filter deny staff matching EMP \\d\+\s+no scripts\s+results up to 900/,
  );
  expect(access.stdout).toContain('credentials (mask), the pattern "staff" (deny)');
  expect(audit.stdout).toContain("refused staff (1) in the arguments");
});
