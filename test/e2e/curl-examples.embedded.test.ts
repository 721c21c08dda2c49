import { expect, test } from "vitest";
import { examples } from "../support/examples.mjs";
import { run } from "../support/processes.mjs";
import { CLIENT_TOKEN, reference, toolyard } from "./harness.ts";

test.each([
  ["docs/reference/http.md", '{"content":[{"type":"text","text":"Echo: hello"}]}'],
  ["docs/use/jobs.md", '"status":"queued"'],
])("the curl example in %s works", async (page, reply) => {
  const { url } = await toolyard({ servers: { everything: reference("everything") } });
  const script = examples(page, "curl").replaceAll("http://127.0.0.1:8090", url);

  const { stdout } = await run("bash", ["-ec", script], {
    env: { PATH: process.env.PATH, TOKEN: CLIENT_TOKEN },
  });

  expect(stdout).toContain(reply);
});
