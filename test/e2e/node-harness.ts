import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { onTerminal } from "./cli-harness.ts";
import { home, openWire, textOf } from "./harness.ts";

export const NODE_TOKEN = "node-token-for-tests";

/** A user with the folders `work`, `docs` and `private`, and these files in them. */
export function devBox({ files = {}, ...options } = {}) {
  const user = home(options);
  const at = (path) => join(user.dir, path);
  for (const folder of ["work", "docs", "private"]) mkdirSync(at(folder));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(at(path)), { recursive: true });
    writeFileSync(at(path), content);
  }
  return { ...user, at };
}

export const DIRECTORIES = ["--write-dir", "work", "--read-dir", "docs"];

/** `toolyard serve mcp` for the length of the test, and a caller of it. */
export async function toolNode(args, { box, terminal, token = NODE_TOKEN, ...options } = {}) {
  const user = box ?? devBox(options);
  const command = ["serve", "mcp", "--port", "0", ...(token ? ["--token", token] : []), ...args];
  const running = terminal ? onTerminal(user, command, options.env) : user.start(command);
  onTestFinished(() => running.stop());
  const [, url] = await running.printed(/listening on (http:\S+)\s.*Approval: /s);
  const wire = await openWire("modern", url, { token });
  /** The decisions that it has logged. */
  const decisions = () =>
    running.stderr
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line))
      .filter(({ by }) => by);
  return Object.assign(running, { user, at: user.at, url, decisions }, toolCaller(wire));
}

/** `done` and `refused` resolve with a result's text, and fail the test if it is of the other kind. */
export function toolCaller(wire) {
  const expecting = (isError) => async (name, args) => {
    const result = await wire.call(name, args);
    expect(result.isError ?? false, textOf(result)).toBe(isError);
    return textOf(result);
  };
  return {
    wire,
    done: expecting(false),
    refused: expecting(true),
    toolNames: async () => (await wire.tools()).map(({ name }) => name),
  };
}
