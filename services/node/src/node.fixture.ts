import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { objectOf } from "@toolyard/base";
import { readSettings } from "@toolyard/config";
import { textsIn } from "@toolyard/mcp";
import { createLogger, Metrics } from "@toolyard/telemetry";
import { onTestFinished } from "vitest";
import { openNode } from "./node.ts";
import type { ToolName } from "./tools/tools.ts";

export const TOKEN = "the-token-of-a-test-node";

interface TestNode {
  url: string;
  /** Calls the tool over MCP. Resolves with the result's text, after "Refused: " if it is an error. */
  call(args: object): Promise<string>;
}

/**
 * Runs a real node with one tool until the test ends. `files` are written to a new folder, in which only
 * `work` may be read and written. Nobody approves anything else.
 */
export async function testNode(tool: ToolName, files: Record<string, string> = {}): Promise<TestNode> {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "toolyard-node-")));
  const work = join(root, "work");
  mkdirSync(work);
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
  const node = await openNode({
    identity: { name: "toolyard", version: "0" },
    tools: [tool],
    editFormat: "edit_file",
    settings: (await readSettings(join(root, "config.yaml"), {})).settings,
    env: { PATH: process.env.PATH },
    host: "127.0.0.1",
    allowedHosts: [],
    token: TOKEN,
    rules: {
      directories: [{ path: work, access: "write" }],
      shellPatterns: [],
      ownFolders: [],
      ownFiles: [],
    },
    approval: "prompt",
    dataDir: join(root, "data"),
    cwd: root,
    log: createLogger("silent", false),
    metrics: new Metrics(),
  });
  onTestFinished(async () => {
    await node.close(AbortSignal.abort());
    rmSync(root, { recursive: true, force: true });
  });
  const url = await node.listen(0);

  async function call(args: object): Promise<string> {
    const response = await fetch(`${url}/mcp`, {
      method: "POST",
      headers: { authorization: `Bearer ${TOKEN}`, accept: "application/json" },
      body: JSON.stringify({
        jsonrpc: "2.0",
        id: 1,
        method: "tools/call",
        params: { name: tool, arguments: args },
      }),
    });
    const { result, error } = objectOf(await response.json());
    if (error) throw new Error(JSON.stringify(error));
    return (objectOf(result).isError ? "Refused: " : "") + textsIn(objectOf(result)).join("\n");
  }
  return { url, call };
}
