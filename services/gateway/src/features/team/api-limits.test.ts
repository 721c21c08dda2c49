import { expect, test } from "vitest";
import { stopDate } from "../../../../../test/fixtures/clock.mjs";
import { inProcessGateway, refusal } from "../../../../../test/fixtures/gateway.mjs";
import { many } from "../../../../../test/fixtures/limits.mjs";
import { tokensIn } from "../../core/identity/tokens.ts";
import { usersIn } from "../../core/identity/users.ts";

test("a user's or a secret's name has 128 characters, and a token's label 200", async () => {
  const { api } = await inProcessGateway();

  for (const [most, status, send] of [
    [128, 201, (name) => api("POST", "/users", { name })],
    [128, 204, (name) => api("PUT", `/secrets/${name}`, { value: "x" })],
    [200, 201, (label) => api("POST", "/tokens", { label })],
  ]) {
    expect((await send("x".repeat(most))).status).toBe(status);
    expect(await send("x".repeat(most + 1))).toEqual(refusal(400, `${most} `));
  }
});

test("a token may last 36,500 days", async () => {
  const { api } = await inProcessGateway();
  const expiresIn = 36_500 * 86_400;
  const pass = stopDate();

  expect(await api("POST", "/tokens", { expiresIn: expiresIn + 1 })).toEqual(refusal(400, `<=${expiresIn}`));
  const { token } = (await api("POST", "/tokens", { expiresIn })).body;
  await pass(expiresIn * 1000 - 1);
  expect((await api("GET", "/me", undefined, token)).status).toBe(200);
  await pass(1);
  expect((await api("GET", "/me", undefined, token)).status).toBe(401);
});

test("there are 10,000 users, and 500 profiles besides those of the settings", async () => {
  const { api, store } = await inProcessGateway({ settings: { profiles: { fixed: {} } } });
  const rules = { source: "api", allow: [], deny: [], pins: [] };
  for (const user of many(9999, (name) => ({ id: name, name, role: "member", createdAt: 0 })))
    await usersIn(store).add(user);
  await store.set("profiles", JSON.stringify(many(499, (name) => ({ name, ...rules }))));

  expect((await api("POST", "/users", { name: "last" })).status).toBe(201);
  expect(await api("POST", "/users", { name: "more" })).toEqual(refusal(409, "10000 users"));
  expect((await api("PUT", "/profiles/last", {})).status).toBe(200);
  expect(await api("PUT", "/profiles/more", {})).toEqual(refusal(409, "500 profiles"));
  expect((await api("PUT", "/profiles/last", { deny: ["*"] })).status).toBe(200);
});

test("a person has 100 tokens, however many they ask for at once", async () => {
  const { api, store } = await inProcessGateway();
  for (const token of many(99, (id) => ({ id, owner: "admin", createdAt: 0 })))
    await tokensIn(store).add(token);

  const replies = await Promise.all(many(3, () => api("POST", "/tokens", {})));

  expect(replies.filter(({ status }) => status !== 201)).toEqual(many(2, () => refusal(409, "100 tokens")));
  expect((await api("POST", "/tokens", { service: "another" })).status).toBe(201);
});

test("a person has 100 secrets, of 16,384 characters", async () => {
  const { api, vault } = await inProcessGateway();
  const put = (name, length) => api("PUT", `/secrets/${name}`, { value: "x".repeat(length) });
  await vault.write(
    "secrets:admin",
    many(99, (name) => ({ name, value: "x", revision: name })),
  );

  expect(await put("LAST", 16_385)).toEqual(refusal(400, "16384 characters"));
  expect((await put("LAST", 16_384)).status).toBe(204);
  expect(await put("MORE", 1)).toEqual(refusal(409, "100 secrets"));
  expect((await put("LAST", 1)).status).toBe(204);
});

test.each(["users", "tokens"])("%s come in pages of 100, or of up to 1,000", async (kind) => {
  const { api, store } = await inProcessGateway();
  const collection = kind === "users" ? usersIn(store) : tokensIn(store);
  for (let at = 0; at < 101; at++)
    await collection.add({ id: `id${at}`, name: `name${at}`, profiles: [], owner: "admin", createdAt: at });

  const first = (await api("GET", `/${kind}`)).body;
  const second = (await api("GET", `/${kind}?after=${first.next}`)).body;

  expect(first[kind]).toHaveLength(100);
  expect(second).toEqual({ [kind]: [expect.objectContaining({ createdAt: new Date(100).toISOString() })] });
  expect((await api("GET", `/${kind}?limit=1000`)).body[kind]).toHaveLength(101);
  expect(await api("GET", `/${kind}?limit=1001`)).toEqual(refusal(400, "1000"));
  expect(await api("GET", `/${kind}?after=nonsense`)).toEqual(refusal(400, "earlier page"));
});
