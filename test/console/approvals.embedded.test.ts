// biome-ignore-all lint/suspicious/noThenProperty: a rule has this key.
import { expect, test } from "vitest";
import { fixture, toolyard } from "../e2e/harness.ts";
import { inboxOf } from "../e2e/hub-harness.ts";
import { member } from "../e2e/team-harness.ts";
import { openTab } from "./console-harness.ts";

const servers = { plain: fixture("plain") };

test("a lead follows the caller's link, gives a standing approval, and revokes it", async () => {
  const profiles = {
    default: { approval: { "*": "prompt" }, approvers: { profiles: ["leads"] } },
    leads: {},
  };
  const running = await toolyard({ servers, settings: { profiles } });
  const [ada, lee] = [
    await member(running, "ada"),
    await member(running, "lee", { profile: "leads", scopes: ["call", "approve"] }),
  ];
  const call = async (n) => (await ada.api("POST", "/tools/plain__echo/call", { arguments: { n } })).status;
  const calling = call(1);

  const page = await openTab((await inboxOf(ada).next()).url);
  await page.signIn(lee.token);
  await page.getByLabel("What to allow").selectOption("Any call of this tool, for an hour");
  expect(await page.accessibilityViolations()).toEqual([]);
  await page.press("Approve");

  await page.sees("by lee");
  expect([await calling, await call(2)]).toEqual([200, 200]);
  await page.go("Approvals");
  await page.sees("any arguments");
  await page.press("Revoke");
  await page.sees("Every call that needs approval is asked about.");
});
