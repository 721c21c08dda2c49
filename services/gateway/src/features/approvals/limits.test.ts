import { once } from "node:events";
import { createSealer, StorageQuota } from "@toolyard/store";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratchStore } from "../../../../../libs/store/src/scratch.fixture.ts";
import { skipPauses, stopDate, stopDeadlines } from "../../../../../test/fixtures/clock.mjs";
import { listen } from "../../../../../test/fixtures/loopback.mjs";
import { waitsIn } from "./collections.ts";
import { ApprovalInbox } from "./inbox.ts";
import { checkPendingLimits } from "./limits.ts";
import { createWebhook } from "./webhook.ts";

const call = { arguments: {}, why: "" };
const none = { all: 0, own: 0 };

test.each([
  ["own", 99, "100 pending approvals for each caller"],
  ["all", 1999, "2000 pending approvals"],
])("there is room with %s at %d, and none past it", (count, most, limit) => {
  expect(() => checkPendingLimits(call, { ...none, [count]: most })).not.toThrow();
  expect(() => checkPendingLimits(call, { ...none, [count]: most + 1 })).toThrow(limit);
});

test("a call is reviewed only if it can be shown whole", () => {
  const ofLength = (length) => ({
    arguments: { a: "x".repeat(length - '[{"a":""},null,""]'.length) },
    why: "",
  });
  expect(() => checkPendingLimits(ofLength(65_536), none)).not.toThrow();
  expect(() => checkPendingLimits(ofLength(65_537), none)).toThrow("too long to review");
});

/** `file` resolves with "pending", or with the status and the reason of a refusal. */
function openInbox() {
  const store = scratchStore();
  const inbox = new ApprovalInbox(
    store,
    createSealer(Buffer.alloc(32)),
    new StorageQuota(store),
    async () => {},
  );
  let count = 0;
  const file = (id) =>
    inbox.create({ ...call, id: `new${count++}`, caller: { id }, expiresAt: Date.now() + 600_000 }).then(
      ({ status }) => status,
      ({ status, message }) => `${status} ${message}`,
    );
  return { store, file };
}

test.each([
  [100, ["ada", "ada", "ada"], /^429 .* 100 pending approvals for each caller/],
  [2000, ["bob", "cy", "di"], /^429 .* 2000 pending approvals is/],
])("calls that come at once get no more than %d pending approvals", async (most, callers, refusal) => {
  const { store, file } = openInbox();
  for (let count = 1; count < most; count++) await waitsIn(store).add({ id: `${count}`, caller: "ada" });

  const outcomes = await Promise.all(callers.map(file));

  expect(outcomes.sort()).toEqual([
    expect.stringMatching(refusal),
    expect.stringMatching(refusal),
    "pending",
  ]);
});

test("a caller has 2,000 approvals in a day, toward which a refused one does not count", async () => {
  const { store, file } = openInbox();
  const pass = stopDate();
  await file("ada");
  for (let count = 1; count < 100; count++)
    await waitsIn(store).add({ id: `${count}`, caller: "ada", expiresAt: Date.now() + 1 });
  expect(await file("ada")).toContain("100 pending");
  for (let count = 1; count < 1999; count++) await store.increment("approvals-filed:ada", 1);
  await pass(86_400_000 - 1);

  expect(await file("ada")).toBe("pending");
  expect(await file("ada")).toMatch(/^429 .* 2000 approvals a day/);
  await pass(1);
  expect(await file("ada")).toBe("pending");
});

function webhookAt({ url }) {
  const warnings = [];
  const log = { warn: ({ approval }, text) => warnings.push([approval, text]) };
  const webhook = createWebhook({ url, secret: "secret" }, {}, log);
  const tell = (id) => webhook.send({ id, status: "pending", caller: {}, createdAt: 0, expiresAt: 0 });
  return { webhook, warnings, tell };
}

test("500 events wait for the webhook, and the next is dropped and logged", async () => {
  // Real connections for all of them would take seconds.
  const fetch = vi.spyOn(globalThis, "fetch").mockResolvedValue(new Response());
  onTestFinished(() => fetch.mockRestore());
  const { webhook, warnings, tell } = webhookAt(await listen((_request, response) => response.end()));

  for (let id = 1; id <= 501; id++) tell(id);
  await webhook.close();

  expect(new Set(fetch.mock.calls.map(([, { headers }]) => headers["webhook-id"])).size).toBe(500);
  expect(warnings).toEqual([[501, expect.stringContaining("500 events")]]);
});

test.each([
  [9999, []],
  [10_000, [[1, expect.stringMatching(/within 10 s.* 5 tries/)]]],
])("an event has 5 tries of 10 s: the last is answered after %d ms", async (ms, logged) => {
  const hook = await listen(() => {});
  const { webhook, warnings, tell } = webhookAt(hook);
  const pass = stopDeadlines();
  skipPauses();

  tell(1);
  for (let tries = 1; tries < 5; tries++) {
    await once(hook.server, "request");
    pass(10_000);
  }
  const [, response] = await once(hook.server, "request");
  pass(ms);
  response.end();
  // A sixth try would be refused, and logged as that.
  hook.server.on("request", (_request, further) => further.writeHead(500).end());
  await webhook.close();

  expect(warnings).toEqual(logged);
});
