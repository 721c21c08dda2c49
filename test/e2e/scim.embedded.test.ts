import { expect, test } from "vitest";
import { stopDate } from "../fixtures/clock.mjs";
import { CLIENT_TOKEN, inProcessGateway, refusal } from "../fixtures/gateway.mjs";
import { behind, patch, scimAt } from "../fixtures/identity-providers.mjs";

// The requests have the forms that Okta's and Entra's documentation of their SCIM clients gives.

const ADA = {
  schemas: ["urn:ietf:params:scim:schemas:core:2.0:User"],
  userName: "ada@example.com",
  externalId: "00u-ada",
  name: { givenName: "Ada", familyName: "Lovelace" },
  emails: [{ primary: true, value: "ada@example.com", type: "work" }],
  active: true,
};
const filter = (text) => `?filter=${encodeURIComponent(text)}`;
const idOf = async (reply) => (await reply).body.id;

test.each([
  ["Okta", "PATCH", (active) => patch({ op: "replace", value: { active } })],
  ["Okta", "PUT", (active) => ({ ...ADA, active, groups: [], meta: { resourceType: "User" } })],
  ["Entra", "PATCH", (active) => patch({ op: "Replace", path: "active", value: active ? "True" : "False" })],
  ["Entra", "PATCH", (active) => patch({ op: "replace", path: "active", value: active })],
])(
  "%s finds someone who has signed in, and deactivates and restores them by %s (%#)",
  async (name, method, bodyFor) => {
    const { api, scim, signIn, withJwt, withToken } = await behind(name);
    const browser = await signIn("ada");
    const token = withToken((await browser("POST", "/tokens", {})).body.token);
    const { body: found } = await scim(
      "GET",
      `/Users${filter('userName eq "ADA@example.com"')}&startIndex=1&count=100`,
    );
    expect(found).toMatchObject({
      totalResults: 1,
      startIndex: 1,
      Resources: [{ userName: ADA.userName, active: true }],
    });
    const path = `/Users/${found.Resources[0].id}`;

    expect(await scim(method, path, bodyFor(false))).toMatchObject({ status: 200, body: { active: false } });

    for (const held of [browser, token, await withJwt("ada"), await signIn("ada")])
      expect((await held("GET", "/me")).status).toBe(401);
    await api("POST", `/users/${ADA.userName}/enable`);
    expect(await token("GET", "/me")).toEqual(refusal(401, "deactivated"));
    expect((await api("GET", "/audit?action=user.deactivate")).body.entries).toMatchObject([
      { user: "admin", subject: ADA.userName },
    ]);
    await scim(method, path, bodyFor(true));
    expect((await token("GET", "/me")).status).toBe(200);
  },
);

test.each([
  ["Okta", ADA],
  ["Entra", { ...ADA, externalId: "ada", roles: [] }],
  ["Entra", { ...ADA, userName: "lovelace_example.com#EXT#@acme.onmicrosoft.com" }],
])("someone whom %s provisions first is the user who signs in later (%#)", async (name, user) => {
  const { scim, withJwt, userNames, store } = await behind(name);

  const created = await scim("POST", "/Users", { ...user, password: "1mz050nq" });
  expect(created).toMatchObject({
    status: 201,
    body: { userName: user.userName, externalId: user.externalId, name: ADA.name, emails: ADA.emails },
  });
  expect(await store.getRecord("users", created.body.id)).not.toContain("1mz050nq");
  expect(await scim("POST", "/Users", user)).toMatchObject({
    status: 409,
    body: { status: "409", scimType: "uniqueness" },
  });

  expect([(await (await withJwt("ada"))("GET", "/me")).body.name]).toEqual(await userNames());
});

test("someone who is deactivated before their first sign-in, or who also has a local user, is shut out", async () => {
  const { api, scim, withJwt, withToken, people } = await behind("Okta");
  people.bob = { id: "00u-bob", login: "bob@example.com", groups: ["eng"] };
  await scim("POST", "/Users", { userName: "bob@example.com", active: false });
  await api("POST", "/users", { name: ADA.userName });
  const local = withToken((await api("POST", "/tokens", { user: ADA.userName })).body.token);
  const jwt = await withJwt("ada");
  await jwt("GET", "/me");

  await scim(
    "PATCH",
    `/Users/${await idOf(scim("POST", "/Users", ADA))}`,
    patch({ op: "replace", value: { active: false } }),
  );

  for (const held of [local, jwt, await withJwt("bob")])
    expect(await held("GET", "/me")).toEqual(refusal(401, "deactivated"));
});

test("Entra's changes of attributes are kept, and one that is not kept does not stop a deactivation", async () => {
  const { scim } = await behind("Entra");
  const path = `/Users/${await idOf(scim("POST", "/Users", ADA))}`;
  const enterprise = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User";

  await scim(
    "PATCH",
    path,
    patch(
      { op: "Replace", path: 'emails[type eq "work"].value', value: "al@example.com" },
      { op: "Add", path: "nickName", value: "Al" },
      { op: "Add", path: "__proto__.isPolluted", value: true },
      { op: "Replace", path: "userName", value: "al@example.com" },
      {
        op: "replace",
        value: { "name.givenName": "Al", [`${enterprise}:employeeNumber`]: "7", active: "False" },
      },
    ),
  );

  expect((await scim("GET", path)).body).toMatchObject({
    userName: "al@example.com",
    name: { givenName: "Al", familyName: "Lovelace" },
    emails: [{ type: "work", value: "al@example.com", primary: true }],
    active: false,
  });
  expect({}.isPolluted).toBeUndefined();
  expect((await scim("PATCH", path, patch({ op: "replace", path: "active", value: "perhaps" }))).status).toBe(
    400,
  );
  expect((await scim("DELETE", path)).status).toBe(204);
  expect(await scim("GET", path)).toMatchObject({ status: 404, body: { status: "404" } });
});

test.each([
  [
    "Okta",
    { displayName: "ops", members: [] },
    (id) => ({ op: "remove", path: `members[value eq "${id}"]` }),
  ],
  [
    "Entra",
    { displayName: "Operations", externalId: "ops" },
    (id) => ({ op: "Remove", path: "members", value: [{ $ref: null, value: id }] }),
  ],
])(
  "%s's groups change a role at once, for one member only, and an older token does not undo that",
  async (name, group, removal) => {
    const { scim, signIn, withJwt, people } = await behind(name);
    const pass = stopDate();
    const browser = await signIn("ada");
    const [ada, bob] = [
      await idOf(scim("POST", "/Users", ADA)),
      await idOf(scim("POST", "/Users", { userName: "bob" })),
    ];
    const id = await idOf(scim("POST", "/Groups", group));
    const members = async () => (await scim("GET", `/Groups/${id}`)).body.members.map(({ value }) => value);

    await scim(
      "PATCH",
      `/Groups/${id}`,
      patch({ op: "Add", path: "members", value: [{ value: ada }, { value: bob }] }),
    );
    expect((await browser("GET", "/users")).status).toBe(200);
    people.ada.groups = ["eng", "ops"];
    const older = await withJwt("ada", { scp: "toolyard:admin" });
    await pass(1000);
    expect((await scim("PATCH", `/Groups/${id}`, patch(removal(ada)))).status).toBe(204);

    expect(await members()).toEqual([bob]);
    for (const held of [older, browser]) expect((await held("GET", "/users")).status).toBe(403);
    expect((await browser("GET", "/me")).body.profiles).toEqual(["developers"]);
    const asked = await scim(
      "GET",
      `/Groups${filter(`displayName eq "${group.displayName}"`)}&excludedAttributes=members`,
    );
    expect(asked.body.Resources).toEqual([expect.not.objectContaining({ members: expect.anything() })]);
    for (const [member, totalResults] of [
      [ada, 0],
      [bob, 1],
    ])
      expect(
        (await scim("GET", `/Groups${filter(`id eq "${id}" and members[value eq "${member}"]`)}`)).body,
      ).toMatchObject({ totalResults });
    expect((await scim("POST", "/Groups", group)).status).toBe(409);
  },
);

test("groups from SCIM stand in for those that Entra leaves out, until the group is renamed or deleted", async () => {
  const { scim, withJwt, people } = await behind("Entra");
  people.ada.groups = Array(201).fill("other");
  const members = [{ value: await idOf(scim("POST", "/Users", ADA)) }];
  const path = `/Groups/${await idOf(scim("POST", "/Groups", { displayName: "eng", members }))}`;
  const me = async () => (await withJwt("ada", { iat: Date.now() / 1000 }))("GET", "/me");

  expect((await me()).body.profiles).toEqual(["developers"]);
  await scim("PATCH", path, patch({ op: "replace", value: { id: "ignored", displayName: "sales" } }));
  expect((await me()).body.profiles).toEqual(["sellers"]);
  await scim("DELETE", path);
  expect(await me()).toEqual(refusal(401, "too many"));
});

test("with no identity provider, SCIM lists, adds and deactivates local users, for an admin only", async () => {
  const { api, member, listen } = await inProcessGateway();
  const url = await listen();
  const scim = scimAt(url);
  const bob = await member("bob");
  await scim("POST", "/Users", ADA);

  const page = (await scim("GET", "/Users?startIndex=2&count=1")).body;
  expect(page).toMatchObject({
    totalResults: 2,
    startIndex: 2,
    itemsPerPage: 1,
    Resources: [{ userName: ADA.userName }],
  });
  expect((await api("PATCH", `/users/${ADA.userName}`, { role: "admin" })).status).toBe(200);
  const [{ id }] = (await scim("GET", `/Users${filter('userName eq "bob"')}`)).body.Resources;
  await scim("PATCH", `/Users/${id}`, patch({ op: "replace", value: { active: false } }));
  expect((await bob("GET", "/me")).status).toBe(401);

  expect((await scimAt(url, CLIENT_TOKEN)("GET", "/Users")).status).toBe(403);
  expect((await scim("GET", `/Users${filter('userName eq "nobody"')}`)).body).toMatchObject({
    totalResults: 0,
    Resources: [],
  });
  for (const text of ['userName co "a"', 'title eq "a"', "((", ""])
    expect(await scim("GET", `/Users${filter(text)}`)).toMatchObject({
      status: 400,
      body: { scimType: "invalidFilter" },
    });
  expect((await scim("GET", "/ServiceProviderConfig")).body.patch).toEqual({ supported: true });
  expect((await scim("GET", "/Schemas")).body.Resources.map(({ name }) => name)).toEqual(["User", "Group"]);
  expect((await scim("GET", "/ResourceTypes/Group")).body.endpoint).toBe("/Groups");
});

test("there are 1,000 groups", async () => {
  const scim = scimAt(await (await inProcessGateway()).listen());
  for (let count = 0; count < 1000; count++)
    expect((await scim("POST", "/Groups", { displayName: `g${count}` })).status).toBe(201);

  expect(await scim("POST", "/Groups", { displayName: "more" })).toEqual(refusal(413, "1000 groups"));
});

test.each([
  ["before SCIM names its owner", "Keycloak", true],
  ["after SCIM names its owner", "Keycloak", false],
  ["from a leaver", "Entra", false],
])("someone who takes a login %s gets none of that person's groups", async (_, name, isEarly) => {
  const { scim, withJwt, people } = await behind(name, {
    groups: [{ group: "ops", role: "admin" }, { group: "*" }],
  });
  people.eve = { id: "00u-eve", login: ADA.userName, groups: [] };
  const roleOf = async (who) => {
    const api = await withJwt(who, {
      scp: "toolyard:admin",
      realm_access: undefined,
      groups: undefined,
      iat: Date.now() / 1000,
    });
    return (await api("GET", "/me")).body.scopes.includes("admin") ? "admin" : "member";
  };
  if (isEarly) await roleOf("eve");

  expect((await scim("GET", `/Users${filter(`userName eq "${ADA.userName}"`)}`)).body.totalResults).toBe(0);
  await scim("POST", "/Groups", {
    displayName: "ops",
    members: [{ value: await idOf(scim("POST", "/Users", ADA)) }],
  });
  if (name === "Entra") await roleOf("ada");

  expect([await roleOf("eve"), await roleOf("ada"), await roleOf("eve")]).toEqual([
    "member",
    "admin",
    "member",
  ]);
});

test("a group that is renamed to another group's id gets none of its rights", async () => {
  const admins = "0a21f0f2-8d2a-4f8e-bf98-7363c4aed4ef";
  const { api, scim } = await behind("Entra", { groups: [{ group: admins, role: "admin" }] });
  const members = [{ value: await idOf(scim("POST", "/Users", ADA)) }];
  const role = async () => (await api("GET", "/users")).body.users[0].role;

  await scim("POST", "/Groups", { displayName: admins, externalId: "another", members });
  expect(await role()).toBe("member");
  await scim("POST", "/Groups", { displayName: "Admins", externalId: admins, members });
  expect(await role()).toBe("admin");
});

test("a newcomer with a leaver's userName does not bring the leaver's user back", async () => {
  const { scim } = await behind("Okta");
  const path = `/Users/${await idOf(scim("POST", "/Users", { ...ADA, active: false }))}`;

  expect(await scim("PUT", path, { ...ADA, externalId: "00u-new" })).toEqual(
    refusal(409, "Remove that user first"),
  );
  expect((await scim("PUT", path, ADA)).body.active).toBe(true);
});
