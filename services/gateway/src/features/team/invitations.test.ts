import { expect, test } from "vitest";
import { stopDate } from "../../../../../test/fixtures/clock.mjs";
import { inProcessGateway, refusal } from "../../../../../test/fixtures/gateway.mjs";
import { browser } from "../../../../../test/support/browser.mjs";
import { submit } from "../../../../../test/support/consent.mjs";

const DAY = 86_400_000;

async function withAlice() {
  const gateway = await inProcessGateway();
  const url = await gateway.listen();
  gateway.settings.serve.port = Number(new URL(url).port);
  await gateway.api("POST", "/users", { name: "alice" });
  return {
    ...gateway,
    invite: async () => (await gateway.api("POST", "/users/alice/invitation")).body.url,
    accept: async (link, theirs = browser()) =>
      (await submit(theirs, link, {}, { redirect: "manual" })).status,
    whoIs: async (theirs) => JSON.parse((await theirs.visit(`${url}/api/v1/me`)).text),
  };
}

test("a link survives a preview, and signs in one of the browsers that press its button", async () => {
  const { invite, accept, whoIs } = await withAlice();
  const link = await invite();
  const [preview, ...browsers] = [browser(), browser(), browser(), browser()];
  expect((await preview.visit(link)).text).toContain("as <b>alice</b>");

  const statuses = await Promise.all(browsers.map((theirs) => accept(link, theirs)));

  expect(statuses.toSorted()).toEqual([303, 404, 404]);
  expect(await whoIs(browsers[statuses.indexOf(303)])).toMatchObject({
    name: "alice",
    scopes: ["call", "approve"],
  });
  expect(await whoIs(preview)).toMatchObject({ status: 401 });
});

test("a link ends when it is replaced, when its user is disabled, and after a week", async () => {
  const pass = stopDate();
  const { invite, accept, api } = await withAlice();

  const [replaced, disabled] = [await invite(), await invite()];
  expect(await accept(replaced)).toBe(404);
  await api("POST", "/users/alice/disable");
  expect(await api("POST", "/users/alice/invitation")).toEqual(refusal(409, "is disabled"));
  await api("POST", "/users/alice/enable");
  expect(await accept(disabled)).toBe(404);
  const late = await invite();
  await pass(7 * DAY);
  expect(await accept(late)).toBe(404);
  const inTime = await invite();
  await pass(7 * DAY - 1);
  expect(await accept(inTime)).toBe(303);
});

test("the browser stays signed in for 90 days, unless it is revoked among the tokens", async () => {
  const pass = stopDate();
  const { invite, accept, api, whoIs } = await withAlice();
  const [lost, kept] = [browser(), browser()];
  await accept(await invite(), lost);
  const [{ id }] = (await api("GET", "/tokens")).body.tokens;
  await accept(await invite(), kept);

  await api("DELETE", `/tokens/${id}`);
  await pass(90 * DAY - 1);

  expect([await whoIs(lost), await whoIs(kept)]).toMatchObject([{ status: 401 }, { name: "alice" }]);
  await pass(1);
  expect(await whoIs(kept)).toMatchObject({ status: 401 });
  expect((await api("GET", "/tokens")).body.tokens).toEqual([]);
});
