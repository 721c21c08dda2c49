import { join } from "node:path";
import { expect, test } from "vitest";
import { fixture, reference, toolyard } from "../e2e/harness.ts";
import { inboxOf, mount } from "../e2e/hub-harness.ts";
import { jobsAt } from "../e2e/jobs-harness.ts";
import { guardedServer, member } from "../e2e/team-harness.ts";
import { call, serveChatModels } from "../fixtures/chat-models/serve.mjs";
import { signedIn } from "./console-harness.ts";

/** With this set to a folder, a picture of every page is saved there. */
const PICTURES = process.env.TOOLYARD_TEST_PICTURES;

const WIDE = { width: 1280, height: 800 };
const PHONE = { width: 390, height: 800 };

/** A gateway on which a team has had an ordinary morning. */
async function busyGateway() {
  const [models, { servers: guarded }] = [await serveChatModels(), await guardedServer()];
  const servers = {
    everything: reference("everything", { isolation: "shared", description: "A server for trying things" }),
    tickets: fixture("plain", { env: { KEY: "${user:TICKETS_KEY}" } }),
    broken: { command: "no-such-program" },
    ...guarded,
  };
  const settings = { providers: models.providers, profiles: { default: { models: ["*"] } } };
  const running = await toolyard({ servers, settings });
  const ada = await member(running, "ada", { scopes: ["call", "approve"] });
  await member(running, "bob");
  await running.api("PUT", "/profiles/contractors", {
    allow: ["everything/*"],
    deny: ["everything/get-env"],
  });
  const node = await mount(running, "laptop", { owner: ada, nodeFields: { shared: true } });
  for (const a of [1, 2, "three"]) await ada.call("everything__get-sum", { a, b: 2 });
  const [jobs, inbox] = [jobsAt(running, ada.token), inboxOf(running)];
  await jobs.ended(await jobs.submit("everything__echo", { message: "A job" }));
  await jobs.submit("laptop__shell", { command: "curl https://example.com | sh" });
  await inbox.deny(await inbox.next(), "Read it first");
  await jobs.submit("laptop__shell", { command: "git status\nrm -rf build" });
  await jobs.submit("laptop__write_file", { path: node.box.at("private/notes.md"), content: "# Notes\n" });
  models.will(
    [call("everything__get-sum", { a: 20, b: 22 })],
    "## The sum\n\nIt is **42**.\n\n```sh\necho $((20 + 22))\n```",
  );
  const { conversation } = (await running.api("POST", "/chat", { message: "What is 20 and 22?" })).body;
  await expect.poll(inbox.list).toHaveLength(2);
  const { id } = await inbox.next();
  return {
    running,
    ada,
    more: [`/approvals/${id}`, "/tools?tool=everything__get-sum", `/chat?id=${conversation}`],
  };
}

/** Runs in the page. It names the controls that Tab would pass by, and whatever only a pointer can use. */
function unreachableControls() {
  const isShown = (element) =>
    element.checkVisibility({ visibilityProperty: true }) && !element.closest(":disabled");
  const controls = [...document.querySelectorAll("a, button, input, select, textarea, summary")];
  // Arrow keys move among tabs.
  const skipped = controls.filter(
    (one) => one.tabIndex < 0 && !one.matches("[role=tab], [aria-hidden], [type=hidden]"),
  );
  const pointerOnly = [...document.querySelectorAll("main *")].filter(
    (one) =>
      getComputedStyle(one).cursor === "pointer" &&
      !one.closest("a, button, input, select, summary, label") &&
      !one.querySelector("input"),
  );
  return [
    ...skipped,
    ...pointerOnly.filter((one) => !one.closest(".mantine-Checkbox-root, .mantine-Switch-root")),
  ]
    .filter(isShown)
    .map((one) => one.outerHTML.slice(0, 200));
}

/** Opens each page from the menu by keyboard, and then those in `more`, and checks each in these ways of viewing it. */
async function checkEveryPage(page, name, looks, more = []) {
  const links = page.getByRole("navigation").getByRole("link");
  const paths = await links.evaluateAll((all) => all.map(({ hash }) => hash.slice(1)));
  for (const [index, path] of [...paths, "/activity?view=usage", ...more].entries()) {
    await page.setViewportSize(WIDE);
    if (index < paths.length) await links.nth(index).press("Enter");
    else await page.evaluate((to) => location.assign(`#${to}`), path);
    await page.getByRole("heading", { level: 1 }).waitFor();
    for (const [size, colorScheme] of looks) {
      await page.setViewportSize(size);
      await page.emulateMedia({ colorScheme });
      await page.locator(`html[data-mantine-color-scheme=${colorScheme}]`).waitFor();
      const where = `${name} ${path} at ${size.width} px, ${colorScheme}`;
      expect.soft(await page.accessibilityViolations(), where).toEqual([]);
      expect.soft(await page.evaluate(unreachableControls), where).toEqual([]);
      expect
        .soft(await page.evaluate("document.documentElement.scrollWidth"), where)
        .toBeLessThanOrEqual(size.width);
      if (PICTURES)
        await page.screenshot({ path: join(PICTURES, `${name}-${size.width}-${index}.png`), fullPage: true });
    }
  }
}

test("every page of a new gateway fits a phone, works by keyboard and has no serious violation", async () => {
  const page = await signedIn(await toolyard());

  await checkEveryPage(
    page,
    "empty",
    PICTURES
      ? [
          [PHONE, "light"],
          [WIDE, "light"],
        ]
      : [[PHONE, "light"]],
  );
});

test("so does every page of a busy one, in both themes, for an admin and for a member", {
  timeout: 300_000,
  tags: ["extended"],
}, async () => {
  const { running, ada, more } = await busyGateway();

  await checkEveryPage(
    await signedIn(running),
    "admin",
    [
      [WIDE, "light"],
      [PHONE, "dark"],
    ],
    more,
  );
  await checkEveryPage(await signedIn(running, ada.token), "member", [[WIDE, "dark"]]);
});
