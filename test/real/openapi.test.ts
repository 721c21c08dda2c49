import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { expect, onTestFinished, test } from "vitest";
import { toolyard } from "../e2e/harness.ts";
import { refusalOf } from "../support/model-rules.mjs";
import { start } from "../support/processes.mjs";
import { freePort } from "../support/redis.mjs";
import { DESCRIPTIONS, installed } from "./openapi/descriptions.mjs";

const METHODS = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];
const settings = { discovery_timeout: 120 };

function countOperations(file) {
  const { paths } = JSON.parse(readFileSync(file, "utf8"));
  return Object.values(paths).flatMap((item) => METHODS.filter((method) => method in item)).length;
}

/** The generator knows nothing of `contentEncoding`. */
const withBytes = (schema) =>
  JSON.parse(JSON.stringify(schema), (_key, part) =>
    part?.contentEncoding ? { const: btoa("a file") } : part,
  );

async function serve(name, entry) {
  const running = await toolyard({
    servers: { [name]: { openapi: DESCRIPTIONS[name], ...entry } },
    settings,
  });
  const { tools } = (await running.api("GET", `/servers/${name}/tools`)).body;
  return { running, tools };
}

test.each(["github", "stripe", "kubernetes", "jira", "box", "digitalocean"])(
  "every operation of %s's description is a tool that models' providers accept",
  async (name) => {
    const { running, tools } = await serve(name, { url: "http://127.0.0.1:1" });

    expect(await running.server(name)).toMatchObject({ state: "ready", warnings: [] });
    expect(await running.toolNames()).toHaveLength(countOperations(DESCRIPTIONS[name]));
    expect(
      tools.flatMap((tool) =>
        refusalOf(tool.inputSchema) ? `${tool.name}: ${refusalOf(tool.inputSchema)}` : [],
      ),
    ).toEqual([]);
    if (name !== "github") return;
    for (const [q, tool] of [
      ["create an issue", "issues_create"],
      ["merge a pull request", "pulls_merge"],
      ["list workflow runs for a repository", "actions_list-workflow-runs-for-repo"],
    ]) {
      const { text } = await running.api("GET", `/tools/search?${new URLSearchParams({ q, limit: "5" })}`);
      expect(text, q).toContain(`"github__${tool}"`);
    }
  },
);

test.each(["gitea", "asana"])(
  "Prism accepts generated calls for every operation of %s's",
  { tags: ["extended"] },
  async (name) => {
    const port = await freePort();
    const script = installed("@stoplight/prism-cli/dist/index.js");
    const prism = start(process.execPath, [
      script,
      "mock",
      "-h",
      "127.0.0.1",
      "-p",
      `${port}`,
      DESCRIPTIONS[name],
    ]);
    onTestFinished(() => prism.stop());
    await expect.poll(() => prism.stdout, { timeout: 120_000 }).toContain("Prism is listening");
    const url = `http://127.0.0.1:${port}`;
    const { running, tools } = await serve(name, { url, headers: { Authorization: "Bearer any" } });
    const faker = createRequire(installed("any"))("json-schema-faker");
    let seed = 1;
    const random = () => {
      seed = (seed * 16807) % 2147483647;
      return seed / 2147483647;
    };
    faker.option({
      random,
      failOnInvalidFormat: false,
      fillProperties: false,
      minLength: 1,
      minItems: 1,
      maxItems: 2,
    });

    const refused = [];
    for (const alwaysFakeOptionals of [false, true]) {
      faker.option({ alwaysFakeOptionals, requiredOnly: !alwaysFakeOptionals });
      for (const { name: tool, inputSchema } of tools) {
        const calls = [{ tool, arguments: faker.generate(withBytes(inputSchema)) }];
        const { text } = await running.api("POST", `/servers/${name}/run`, { calls });
        if (!/"status":[23]\d\d,"headers"/.test(text))
          refused.push(`${tool} ${JSON.stringify(calls[0].arguments).slice(0, 300)}: ${text.slice(0, 500)}`);
      }
    }

    expect(refused).toEqual([]);
    expect(prism.stdout.match(/The request passed the validation rules/g)).toHaveLength(
      2 * countOperations(DESCRIPTIONS[name]),
    );
  },
);
