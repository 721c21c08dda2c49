import { expect, test } from "vitest";
import { refusal } from "../e2e/cli-harness.ts";
import { ADMIN_TOKEN, fixture, home, toolyard } from "../e2e/harness.ts";
import { inboxOf } from "../e2e/hub-harness.ts";
import { issue } from "../e2e/team-harness.ts";

test("rules, approvers, several profiles and standing approvals work from the command line", async () => {
  const running = await toolyard({
    servers: { plain: fixture("plain") },
    settings: { profiles: { leads: { allow: [] } } },
  });
  const shell = home({ env: { TOOLYARD_URL: running.url, TOOLYARD_TOKEN: ADMIN_TOKEN } });
  const run = (line, ...more) => shell.run([...line.split(" "), ...more]);
  const rule = "prompt plain/echo when args.to == 'main'";

  expect(await run("profile set staff --rule", "allow everything")).toEqual(refusal(2, "--rule takes"));
  await run("profile set staff --approver profile:leads --approver self --rule", rule);
  await run("profile set staff --rate-limit 100");
  expect((await run("profile list")).stdout).toMatch(new RegExp(`${rule}\\s+approvers profile:leads self`));
  await run("user add ada --profile staff --profile leads");
  expect((await run("user list")).stdout).toMatch(/ada +member +staff,leads/);
  expect((await run('access explain --user ada plain/echo --arguments {"to":"main"}')).stdout).toBe(
    `Allowed once a person approves.\n  Profile "staff" allows *\n  Profile "staff" asks a person to approve plain/echo when args.to == 'main'\n`,
  );

  const ada = await issue(running, { user: "ada" });
  const calling = ada.call("plain__echo", { to: "main" });
  await run(`approval approve ${(await inboxOf(running).next()).id} --for 8h`);
  await calling;
  const [, id] = /^(\w+) +ada +plain\/echo +admin .*\{"to":"main"\}/m.exec(
    (await run("approval standing")).stdout,
  );
  await run(`approval revoke ${id}`);
  expect((await running.api("GET", "/standing-approvals")).body.standingApprovals).toEqual([]);
  expect((await run("profile set staff --replace")).stderr).toContain("no longer has --rule");
});
