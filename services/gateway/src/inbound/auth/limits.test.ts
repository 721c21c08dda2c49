import { expect, test } from "vitest";
import { stopDate } from "../../../../../test/fixtures/clock.mjs";
import { ADMIN_TOKEN, inProcessGateway } from "../../../../../test/fixtures/gateway.mjs";
import { HOUR } from "../../../../../test/fixtures/limits.mjs";

function signInAt(origin) {
  const form = { method: "POST", body: new URLSearchParams({ token: ADMIN_TOKEN }) };
  return fetch(`${origin}/sign-in`, { ...form, headers: { origin }, redirect: "manual" });
}

test("a browser's session lasts 12 hours, however much it is used", async () => {
  const origin = await (await inProcessGateway()).listen();
  const pass = stopDate();
  const [cookie, ...attributes] = (await signInAt(origin)).headers.get("set-cookie").split("; ");
  const status = async () => (await fetch(`${origin}/api/v1/me`, { headers: { cookie } })).status;

  expect(attributes).toContain("Max-Age=43200");
  await pass(12 * HOUR - 1);
  expect(await status()).toBe(200);
  await pass(1);
  expect(await status()).toBe(401);
});

test("a token signs 1,000 browsers in within 12 hours", async () => {
  const { listen, store } = await inProcessGateway();
  const origin = await listen();
  const pass = stopDate();
  async function signIn() {
    const reply = await signInAt(origin);
    return [reply.status, await reply.text()];
  }
  await signIn();
  for (let count = 1; count < 999; count++) await store.increment("browsers-opened:admin", 1);

  expect(await signIn()).toEqual([303, ""]);
  await pass(12 * HOUR - 1);
  expect(await signIn()).toEqual([429, expect.stringContaining("1000 sign-ins in 12 hours")]);
  await pass(1);
  expect(await signIn()).toEqual([303, ""]);
});
