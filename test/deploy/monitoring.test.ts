import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { toolyard } from "../e2e/harness.ts";
import { mount } from "../e2e/hub-harness.ts";
import { serveModels } from "../fixtures/models.mjs";
import { scratch } from "../fixtures/scratch.mjs";
import { ROOT } from "../support/home.mjs";
import { fixture } from "../support/servers.mjs";
import { succeed } from "./local-runtime.mjs";

const promtool = (args, options) => succeed("promtool", args, { cwd: ROOT, ...options });
const read = (path) => readFileSync(join(ROOT, path), "utf8");

test("promtool accepts the metrics and the rules, and whatever the alerts, dashboard and manual name exists", async () => {
  const providers = {
    local: { type: "openai-compatible", base_url: (await serveModels(() => 500)).url, model: "judge" },
  };
  const running = await toolyard({
    mode: "redis",
    cluster: { gateways: 1, workers: 1 },
    servers: { plain: fixture("plain") },
    settings: { default_provider: "local", providers, profiles: { default: { approval: { "*": "auto" } } } },
    env: { TOOLYARD_METRICS_PORT: "0" },
  });
  const node = await mount(running, "box", { args: ["--metrics-port", "0"] });
  await running.call("plain__echo");
  await running.call("box__read_file", { path: "none" });
  let scraped = "";
  for (const service of [...running.processes, node]) {
    const input = await (await fetch((await service.printed(/Metrics are on (\S+)/))[1])).text();
    await promtool(["check", "metrics"], { input });
    scraped += input;
  }

  await promtool(["check", "config", "--lint-fatal", "deploy/prometheus/prometheus.yml"]);
  await promtool(["test", "rules", "test/deploy/alerts.test.yml"]);
  const { panels } = JSON.parse(read("deploy/grafana/dashboards/toolyard.json"));
  const queries = panels.flatMap(({ targets }) =>
    targets.map(({ expr }) => expr.replaceAll("$__rate_interval", "5m")),
  );
  const file = scratch()("dashboard.yml");
  writeFileSync(
    file,
    JSON.stringify({
      groups: [{ name: "panels", rules: queries.map((expr, index) => ({ record: `p${index}`, expr })) }],
    }),
  );
  await promtool(["check", "rules", file]);

  const alerts = parse(read("deploy/prometheus/alerts.yml")).groups[0].rules.map(({ expr }) => expr);
  const namesIn = (text) => new Set(text.match(/\b(?:toolyard|process|nodejs)_\w+/g));
  const sampled = namesIn(scraped.replace(/^#.*/gm, ""));
  expect([...namesIn([...queries, ...alerts].join(" "))].filter((name) => !sampled.has(name))).toEqual([]);
  expect(namesIn(read("docs/operate/monitoring.md"))).toEqual(
    new Set(scraped.match(/(?<=^# TYPE )toolyard_\w+/gm)),
  );
});
