import { expect, test } from "vitest";
import { inProcessGateway, refusal } from "../../../../../test/fixtures/gateway.mjs";
import { gatewayWith, HOUR } from "../../../../../test/fixtures/limits.mjs";

test.each([
  ["/audit?limit", 1000],
  ["/audit/summary?hours", 366 * 24],
])("%s may be %d", async (query, most) => {
  const { api } = await inProcessGateway();

  expect((await api("GET", `${query}=${most}`)).status).toBe(200);
  expect(await api("GET", `${query}=${most + 1}`)).toEqual(refusal(400, `<=${most}`));
});

test("a page of the audit log looks through 200,000 entries, and the next goes on from there", async () => {
  const { api, store } = await inProcessGateway();
  const at = Date.now();
  const add = (length, user) =>
    store.append("audit", JSON.stringify({ at, entries: Array(length).fill({ time: at, user }) }), HOUR);
  const page = async (query = "") => (await api("GET", `/audit?user=ada${query}`)).body;
  const found = { entries: [expect.objectContaining({ user: "ada" })] };
  await add(1, "ada");
  await add(199_999);
  expect(await page()).toEqual(found);

  await add(1);

  const { entries, next } = await page();
  expect([entries, await page(`&after=${next}`)]).toEqual([[], found]);
});

test("the audit log keeps 500 characters of what was called", async () => {
  const { api } = await gatewayWith();
  const names = ["a".repeat(500), "b".repeat(501)];

  for (const name of names) await api("POST", `/tools/${name}/call`, {});

  const subjects = async () => (await api("GET", "/audit")).body.entries.map(({ subject }) => subject).sort();
  await expect.poll(subjects).toEqual([names[0], "b".repeat(500)]);
});
