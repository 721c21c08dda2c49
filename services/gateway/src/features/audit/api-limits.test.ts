import { auditId } from "@toolyard/store";
import { expect, test } from "vitest";
import { inProcessGateway, refusal } from "../../../../../test/fixtures/gateway.mjs";
import { gatewayWith } from "../../../../../test/fixtures/limits.mjs";

test.each([
  ["/audit?limit", 1000],
  ["/audit/summary?hours", 366 * 24],
])("%s may be %d", async (query, most) => {
  const { api } = await inProcessGateway();

  expect((await api("GET", `${query}=${most}`)).status).toBe(200);
  expect(await api("GET", `${query}=${most + 1}`)).toEqual(refusal(400, `<=${most}`));
});

test("a page of the audit log takes 500 steps, and the next goes on from there", async () => {
  const { api, store } = await inProcessGateway();
  const time = Date.now();
  const entry = (number, user, action) => ({ id: auditId(time, 0, number), time, user, action });
  // Entries that are older than all others start a block. Each of these has both values, but no match.
  for (let at = 1000; at > 0; at -= 2)
    await store.audit.storage.add([entry(at, "ada", "other"), entry(at + 1, "bob", "wanted")]);
  await store.audit.storage.add([entry(0, "ada", "wanted")]);
  const page = async (query = "") => (await api("GET", `/audit?user=ada&action=wanted${query}`)).body;

  const { entries, next } = await page();

  expect([entries, await page(`&after=${next}`)]).toMatchObject([[], { entries: [{ user: "ada" }] }]);
});

test("the audit log keeps 500 characters of what was called", async () => {
  const { api } = await gatewayWith();
  const names = ["a".repeat(500), "b".repeat(501)];

  for (const name of names) await api("POST", `/tools/${name}/call`, {});

  const subjects = async () => (await api("GET", "/audit")).body.entries.map(({ subject }) => subject).sort();
  await expect.poll(subjects).toEqual([names[0], `${"b".repeat(500)}…`]);
});
