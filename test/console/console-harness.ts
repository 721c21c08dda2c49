import axe from "axe-core";
import { chromium } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { ADMIN_TOKEN } from "../e2e/harness.ts";

const executablePath = process.env.TOOLYARD_TEST_CHROMIUM;

let launching = null;
afterAll(async () => (await launching)?.close());

/** A tab in a new profile of real Chromium. The test fails if the page throws, or asks another host for anything. */
export async function openTab(url, options = {}) {
  launching ??= chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  const context = await (await launching).newContext({
    reducedMotion: "reduce",
    viewport: { width: 1280, height: 800 },
    ...options,
  });
  const page = await context.newPage();
  page.setDefaultTimeout(20_000);
  const faults = [];
  page.on("pageerror", ({ message }) => faults.push(message));
  await context.route(
    ({ hostname }) => hostname !== "127.0.0.1",
    (route) => {
      faults.push(`A request to ${route.request().url()}`);
      return route.abort();
    },
  );
  onTestFinished(async ({ task }) => {
    if (task.result?.state === "fail") console.error(`The page said:\n${await page.innerText("body")}`);
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);

  const dialog = page.getByRole("dialog");
  return Object.assign(page, {
    dialog,
    go: (name) => page.getByRole("navigation").getByRole("link", { name }).click(),
    press: (name, within = page) => within.getByRole("button", { name, exact: true }).click(),
    sees: (text, within = page) => within.getByText(text).filter({ visible: true }).first().waitFor(),
    async signIn(token = ADMIN_TOKEN) {
      await page.getByLabel("Token", { exact: true }).fill(token);
      await page.keyboard.press("Enter");
    },
    /** Chooses a tool on the Tools page. */
    async choose(name) {
      await page.getByRole("searchbox").fill(name);
      await page.locator("button.tool", { hasText: name }).first().click();
    },
    /** The violations that axe rates serious or critical. */
    async accessibilityViolations() {
      await page.getByLabel("Loading").first().waitFor({ state: "hidden" });
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate("axe.run({ iframes: false })");
      const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
      return serious.flatMap(({ id, nodes }) =>
        nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
      );
    },
  });
}

export async function signedIn({ url }, token, options) {
  const page = await openTab(url, options);
  await page.signIn(token);
  await page.getByRole("heading", { name: "Overview" }).waitFor();
  return page;
}
