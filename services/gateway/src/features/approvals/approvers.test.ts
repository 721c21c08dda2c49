// biome-ignore-all lint/suspicious/noThenProperty: a rule has this key.
import { expect, test, vi } from "vitest";
import { stopDate } from "../../../../../test/fixtures/clock.mjs";
import { refusal } from "../../../../../test/fixtures/gateway.mjs";
import { gatewayWith } from "../../../../../test/fixtures/limits.mjs";

/** Ada and Bob are developers, whose calls need approval. Lee is a lead, and Max has neither profile. */
async function team(developers = {}, others = {}) {
  const profiles = {
    developers: { approval: { "s/*": "prompt" }, approvers: { profiles: ["leads"] }, ...developers },
    leads: {},
    plain: {},
    ...others,
  };
  const gateway = await gatewayWith({ tools: 2, settings: { profiles } });
  async function tokenOf(user, fields = {}) {
    const made = await gateway.api("POST", "/tokens", { user, scopes: ["call", "approve"], ...fields });
    const api = (method, path, body) => gateway.api(method, path, body, made.body.token);
    const inbox = async () => (await api("GET", "/approvals")).body.approvals;
    const call = (args = {}, tool = "s__t0") => api("POST", `/tools/${tool}/call`, { arguments: args });
    return {
      api,
      inbox,
      call,
      approve: ({ id }, body) => api("POST", `/approvals/${id}/approve`, body),
      standing: async () => (await api("GET", "/standing-approvals")).body.standingApprovals,
      /** Makes a call, and resolves with its approval once it waits. */
      async ask(args, tool) {
        const known = (await inbox()).map(({ id }) => id);
        const outcome = call(args, tool);
        const isNew = ({ id }) => !known.includes(id);
        return {
          ...(await vi.waitUntil(async () => (await inbox()).find(isNew), { interval: 5, timeout: 10_000 })),
          outcome,
        };
      },
    };
  }
  async function person(name, profile, role) {
    await gateway.api("POST", "/users", { name, profile, role });
    return tokenOf(name);
  }
  const [ada, bob, lee, max] = await Promise.all(
    Object.entries({ ada: "developers", bob: "developers", lee: "leads", max: "plain" }).map((one) =>
      person(...one),
    ),
  );
  return { ...gateway, person, tokenOf, ada, bob, lee, max };
}

test("whoever a profile names decides its approvals, and nobody else sees them", async () => {
  const { ada, bob, lee, max, tokenOf } = await team({ approvers: { profiles: ["leads"], users: ["bob"] } });
  const [first, second] = [await ada.ask(), await ada.ask()];
  const posing = await tokenOf("max", { profile: "leads" });
  const leadsClient = await tokenOf("lee", { scopes: ["call"] });

  expect(first).toMatchObject({
    canDecide: false,
    deciders: "bob, anyone with the profile leads, or an admin, but not ada",
  });
  expect(await ada.approve(first)).toEqual(refusal(403, "only by bob, anyone with the profile leads"));
  for (const who of [max, posing, leadsClient]) expect(await who.inbox()).toEqual([]);
  for (const who of [max, posing]) expect((await who.approve(first)).status).toBe(404);
  expect(await lee.inbox()).toMatchObject([{ id: first.id, canDecide: true }, { id: second.id }]);
  await lee.approve(first);
  await bob.approve(second);

  expect([(await first.outcome).status, (await second.outcome).status]).toEqual([200, 200]);
});

test("a lead or an admin cannot approve their own call, unless the profile says self", async () => {
  const { person, lee } = await team(
    {},
    { careful: { approval: { "*": "prompt" }, approvers: { self: true } } },
  );
  const [both, admin, sam] = [
    await person("kim", ["developers", "leads"]),
    await person("root", "developers", "admin"),
    await person("sam", "careful"),
  ];

  for (const who of [both, admin]) expect((await who.approve(await who.ask())).status).toBe(403);
  const own = await sam.ask();
  expect((await lee.approve(own)).status).toBe(404);
  await sam.approve(own);
  expect((await own.outcome).status).toBe(200);
});

test("narrowing a token to a profile with other approvers adds an approval, and replaces none", async () => {
  const careful = { approval: { "*": "prompt" }, approvers: { self: true } };
  const { tokenOf, lee } = await team({}, { careful });
  const ada = await tokenOf("ada", { profile: "careful" });

  const first = await ada.ask();
  expect((await ada.approve(first)).status).toBe(403);
  await lee.approve(first);
  const second = await vi.waitUntil(async () => (await ada.inbox())[0], { timeout: 10_000 });
  await ada.approve(second);

  expect(second.deciders).toBe("ada or an admin");
  expect((await first.outcome).status).toBe(200);
});

test("a rule asks for approval only when it holds, and a denial wins over it", async () => {
  const rules = [
    { tool: "s/t0", when: "args.branch == 'main'", then: "prompt" },
    { tool: "s/*", when: "has(args.force)", then: "deny" },
  ];
  const { ada, lee } = await team({ approval: undefined, rules });

  expect((await ada.call({ branch: "fix" })).status).toBe(200);
  expect(await ada.call({ branch: "main", force: true })).toEqual(refusal(403, "has(args.force)"));
  const asked = await ada.ask({ branch: "main" });
  await lee.approve(asked);

  expect(asked.why).toBe("the caller's profile asks for it when args.branch == 'main'");
  expect((await asked.outcome).body).toMatchObject({ branch: "main" });
});

test("a standing approval covers one person's exact call until it is revoked, and is audited", async () => {
  const { ada, bob, lee, max, api } = await team();
  await lee.approve(await ada.ask({ to: "staging", n: 1 }), { standing: { seconds: 3600 } });

  expect((await ada.call({ n: 1, to: "staging" })).status).toBe(200);
  await ada.ask({ to: "production", n: 1 });
  await ada.ask({ to: "staging", n: 1 }, "s__t1");
  await bob.ask({ to: "staging", n: 1 });
  const [standing] = await lee.standing();
  expect(standing).toMatchObject({ user: "ada", tool: "t0", decider: "lee", arguments: { to: "staging" } });
  expect([await ada.standing(), await bob.standing()]).toEqual([[standing], []]);
  expect((await max.api("DELETE", `/standing-approvals/${standing.id}`)).status).toBe(404);
  expect((await lee.api("DELETE", `/standing-approvals/${standing.id}`)).status).toBe(204);
  await ada.ask({ to: "staging", n: 1 });

  for (const [verb, user] of Object.entries({ grant: "lee", use: "ada", revoke: "lee" })) {
    const { entries } = (await api("GET", `/audit?action=standing-approval.${verb}`)).body;
    expect(entries).toMatchObject([{ user, subject: "t0", details: { standingApproval: standing.id } }]);
  }
});

test("one for any arguments lifts no denial, and ends with its giver's right or with its time", async () => {
  const { ada, lee, api } = await team({ rules: [{ tool: "s/*", when: "has(args.force)", then: "deny" }] });
  const asked = await ada.ask({ n: 1 });
  expect(await lee.approve(asked, { standing: { seconds: 30 * 86_400 + 1 } })).toEqual(
    refusal(400, "2592000"),
  );
  await lee.approve(asked, { standing: { seconds: 60, anyArguments: true } });

  expect((await ada.call({ n: 2 })).status).toBe(200);
  expect((await ada.call({ force: true })).status).toBe(403);
  await api("PATCH", "/users/lee", { profile: "plain" });
  await ada.ask({ n: 2 });
  await api("PATCH", "/users/lee", { profile: "leads" });
  expect((await ada.call({ n: 2 })).status).toBe(200);
  await stopDate()(60_000);
  await ada.ask({ n: 2 });
  expect(await lee.standing()).toEqual([]);
});

test("a person holds 100 standing approvals", async () => {
  const { ada, lee } = await team();
  const standing = { seconds: 60 };
  for (let n = 0; n < 100; n++)
    expect((await lee.approve(await ada.ask({ n }), { standing })).status).toBe(200);

  const last = await ada.ask({ n: 100 });

  expect(await lee.approve(last, { standing })).toEqual(refusal(409, "100 standing approvals"));
  expect((await lee.approve(last)).status).toBe(200);
});
