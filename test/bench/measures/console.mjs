import { chromium } from "playwright-core";
import { setup as findChromium } from "../../console/set-up.mjs";
import { serveManyServers } from "../../fixtures/many-servers.mjs";
import { ADMIN_TOKEN } from "../../support/api-client.mjs";
import { startForMember } from "../../support/member.mjs";
import { figure, median, table, verdict } from "../figures.mjs";

const [SERVERS, TOOLS_EACH, USERS] = [200, 50, 1000];
const [CALLS, JOBS, APPROVALS] = [5000, 200, 20];
const TARGET_MS = 1000;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

const toolNamed = (index) => ({
  name: `update_record_${index}`,
  description: `Changes one record of kind ${index}, and gives it back with its history and the people who follow it.`,
  inputSchema: {
    type: "object",
    properties: Object.fromEntries(
      times(5, (field) => [
        `field_${field}`,
        { type: "string", description: "A part of the record, as text." },
      ]),
    ),
  },
});

/** Measures how soon each of the console's pages can be used on a large gateway. */
export async function measure({ rounds, signal }) {
  findChromium();
  const upstream = await serveManyServers(
    Object.fromEntries(times(SERVERS, (index) => [`s${index}`, times(TOOLS_EACH, toolNamed)])),
  );
  const providers = { local: { type: "openai-compatible", base_url: upstream.url, model: "unused" } };
  const toolyard = await startForMember(upstream.servers, { settings: { providers } });
  const browser = await chromium.launch({
    executablePath: process.env.TOOLYARD_TEST_CHROMIUM,
    args: ["--disable-gpu"],
  });
  try {
    await fill(toolyard, signal);
    const context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
    const rows = [];
    for (const [name, path] of await pagesOf(context, toolyard.url)) {
      const opened = [];
      while (opened.length < rounds) opened.push(await open(context, toolyard.url + path, signal));
      rows.push({ name, middle: median(opened), worst: Math.max(...opened) });
    }
    const slowest = rows.toSorted((a, b) => b.middle - a.middle)[0];
    return [
      `An admin opens each page in a new tab of headless Chromium, with the scripts in its cache. The gateway has ${SERVERS} servers, ` +
        `${figure(SERVERS * TOOLS_EACH)} tools, ${figure(USERS)} users with a token each, ${figure(CALLS)} calls in its log, ${JOBS} jobs and ` +
        `${APPROVALS} waiting approvals. The time is from the start of navigation until no request is open, nothing is still loading ` +
        `and a frame has been drawn. ${rounds} rounds.`,
      table(
        ["", "median ms", "worst ms"],
        rows.map(({ name, middle, worst }) => [name, figure(middle), figure(worst)]),
      ),
      verdict(
        slowest.middle <= TARGET_MS,
        "each page is usable within a second",
        `${slowest.name}: ${figure(slowest.middle)} ms`,
      ),
    ];
  } finally {
    await browser.close();
    await toolyard.stop();
    await upstream.close();
  }
}

async function fill({ api }, signal) {
  async function inBatches(count, send) {
    const bodies = [];
    for (let start = 0; start < count; start += 20) {
      signal.throwIfAborted();
      for (const { status, body, text } of await Promise.all(
        times(Math.min(20, count - start), (index) => send(start + index)),
      )) {
        if (status >= 300) throw new Error(text);
        bodies.push(body);
      }
    }
    return bodies;
  }
  await api("PUT", "/profiles/careful", { approval: { "s0/*": "prompt" } });
  await inBatches(USERS, (index) =>
    api("POST", "/users", { name: `person${index}`, profile: index < APPROVALS ? "careful" : "members" }),
  );
  const tokens = await inBatches(USERS, (index) => api("POST", "/tokens", { user: `person${index}` }));
  const as = (index) => tokens[index % USERS];
  const toolOf = (index) => `s${1 + (index % (SERVERS - 1))}__update_record_${index % 7}`;
  await inBatches(CALLS, (index) => api("POST", `/tools/${toolOf(index)}/call`, {}, as(index)));
  await inBatches(JOBS, (index) => api("POST", "/jobs", { tool: toolOf(index) }, as(index)));
  await inBatches(APPROVALS, (index) => api("POST", "/jobs", { tool: "s0__update_record_0" }, as(index)));
}

/** Signs in, and reads the pages from the menu. */
async function pagesOf(context, url) {
  const page = await context.newPage();
  await page.goto(url);
  await page.getByLabel("Token", { exact: true }).fill(ADMIN_TOKEN);
  await page.keyboard.press("Enter");
  const links = page.getByRole("navigation").getByRole("link");
  await links.first().waitFor();
  const pages = await links.evaluateAll((all) =>
    all.map((link) => [link.textContent.replace(/\d+$/, ""), `/${link.hash}`]),
  );
  await page.close();
  return [
    ...pages,
    ["Usage", "/#/activity?view=usage"],
    ["A tool's form", "/#/tools?tool=s199__update_record_49"],
  ];
}

async function open(context, url, signal) {
  signal.throwIfAborted();
  const page = await context.newPage();
  await page.addInitScript(watchUntilUsable);
  await page.goto(url, { waitUntil: "commit" });
  const ms = await page.evaluate("window.usable");
  await page.close();
  return ms;
}

/** Runs in the page. */
function watchUntilUsable() {
  const own = window.fetch;
  let requests = 0;
  window.fetch = (...args) => {
    requests++;
    return own(...args).finally(() => requests--);
  };
  const frame = () => new Promise(requestAnimationFrame);
  async function wait() {
    do await frame();
    while (
      requests > 0 ||
      !document.querySelector("main h1") ||
      document.querySelector("[aria-label=Loading]")
    );
    await frame();
    if (document.querySelector("main [role=alert]"))
      throw new Error(document.querySelector("main").textContent);
    return performance.now();
  }
  window.usable = wait();
}
