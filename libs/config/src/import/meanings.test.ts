import { describe, expect, test } from "vitest";
import { adviceFor, fillInputs, parseServer, readServers, resolveTarget } from "../index.ts";
import { entriesOf, importFrom, paste } from "./import.fixture.ts";

const url = "https://example.com/mcp";
const pasted = async (entry, options) => entriesOf(await paste({ mcpServers: { a: entry } }, options)).a;
const targetOf = (entry, env = {}) =>
  resolveTarget(parseServer("a", entry).config, { env, cwd: "/gateway", workspace: "/w" });

describe("a project's folder", () => {
  const files = {
    command: "tool",
    args: ["${workspaceFolder}/docs", "${workspaceFolderBasename}", "~/notes"],
    cwd: "sub",
    envFile: ".env",
  };

  test("is what ${workspaceFolder} and relative paths mean in its config, imported or served", async () => {
    const read = await importFrom(() => ({ "proj/.vscode/mcp.json": { servers: { files } } }));
    const project = `${read.home}/proj`;
    const meant = {
      command: "tool",
      args: [`${project}/docs`, "proj", "${userHome}/notes"],
      cwd: `${project}/sub`,
      envFile: `${project}/.env`,
    };
    expect(entriesOf(read)).toEqual({ files: meant });
    expect((await readServers(read.file)).entries[0].config).toMatchObject(meant);
  });

  test("is where each of Claude Code's project servers starts", async () => {
    const entry = { command: "node", args: ["server.js"] };
    const projects = {
      "/work/one": { mcpServers: { a: entry } },
      "C:\\two": { mcpServers: { b: { ...entry, cwd: "sub" } } },
    };
    expect(entriesOf(await paste({ projects, mcpServers: { c: { url } } }))).toEqual({
      a: { ...entry, cwd: "/work/one" },
      b: { ...entry, cwd: "C:\\two\\sub" },
      c: { url },
    });
  });

  test("is a plugin's root", async () => {
    const read = await importFrom(() => ({
      "plugin/.mcp.json": { a: { command: "${CLAUDE_PLUGIN_ROOT}/run" } },
    }));
    expect(entriesOf(read).a.command).toBe(`${read.home}/plugin/run`);
  });

  test.each([{ args: ["${workspaceFolder}"] }, { args: ["."] }, { args: ["server.js"] }, { cwd: "sub" }])(
    "must be given for %j where the config has none",
    async (part) => {
      const entry = { command: "node", ...part };
      const read = await importFrom(() => ({ ".cursor/mcp.json": { mcpServers: { a: entry } } }));
      expect(entriesOf(read).a).toContain("no project is known");
      expect((await pasted(entry, { project: "/p" })).cwd).toMatch(/^\/p/);
    },
  );

  test("is not passed on to another machine", async () => {
    const servers = { files, plain: { command: "npx", args: ["x"] } };
    const read = await importFrom(() => ({ "proj/.vscode/mcp.json": { servers } }), {
      isForOtherMachine: true,
    });
    expect(entriesOf(read)).toEqual({
      files: expect.stringContaining("not on the gateway's machine"),
      plain: servers.plain,
    });
  });
});

describe("a bare timeout", () => {
  test.each([
    ["gemini", 30_000, 30],
    ["gemini", "30000", 30],
    ["gemini", 2000, 2],
    ["gemini", 60, 60],
    ["claude-code", 3_600_000, 3600],
    ["zed", 600, 600],
    ["cline", 3000, 3000],
    ["toolyard", 3600, 3600],
    [undefined, 30_000, 30],
    [undefined, 3600, 3600],
    [undefined, "2m", 120],
  ])("from %s, %j is %d s", async (client, timeout, seconds) => {
    expect(parseServer("a", await pasted({ url, timeout }, { client }))).toMatchObject({
      config: { timeoutSeconds: seconds },
      warnings: [],
    });
  });

  test("that could be in either unit is refused when the client is unknown", async () => {
    expect(await pasted({ url, timeout: 2000 })).toContain('write "2000ms" or "2000s"');
  });

  test("is in milliseconds in Gemini CLI's file when that is served", async () => {
    const { file } = await importFrom(() => ({
      ".gemini/settings.json": { mcpServers: { a: { url, timeout: 30_000 } } },
    }));
    expect((await readServers(file)).entries[0].config.timeoutSeconds).toBe(30);
  });
});

describe("variables", () => {
  test("a bare $NAME is written as ${NAME}", async () => {
    expect(await pasted({ url, headers: { Authorization: "Bearer $KEY" } })).toEqual({
      url,
      headers: { Authorization: "Bearer ${KEY}" },
    });
    expect((await pasted({ command: "x", args: ["--key=$KEY", "pa$SWORD", "$5"] })).args).toEqual([
      "--key=${KEY}",
      "pa$SWORD",
      "$5",
    ]);
  });

  test("Gemini CLI's are found anywhere in a text", async () => {
    const entry = { command: "x", args: ["db://$user:$DB_PASSWORD@host", "pa$sword"] };
    const read = await importFrom(() => ({ ".gemini/settings.json": { mcpServers: { a: entry } } }), {
      env: { user: "me" },
    });
    expect(entriesOf(read).a.args).toEqual(["db://${user}:${DB_PASSWORD}@host", "pa$sword"]);
  });

  test.each([
    ["sh", ["-c", "for F in *; do tool $F ${F%.*} ${AUTH}; done"]],
    ["npx", ["mcp-remote", url, "--header", "Authorization:${AUTH}"]],
  ])("those that %s fills in itself reach it as typed", async (command, args) => {
    expect(targetOf(await pasted({ command, args, env: { AUTH: "k" } })).args).toEqual(args);
  });
});

describe("VS Code's inputs", () => {
  const inputs = [{ id: "apiKey", password: true }, { id: "region", default: "eu" }, { id: "folder" }];
  const entry = {
    command: "x",
    args: ["${input:folder}", "${input:region}"],
    env: { KEY: "${input:apiKey}" },
  };

  test("become a personal secret of that server, a default, or a variable", async () => {
    const read = await paste({ inputs, servers: { "my-wiki": entry } });
    expect(entriesOf(read)["my-wiki"]).toEqual({
      command: "x",
      args: ["${MY_WIKI_FOLDER}", "eu"],
      env: { KEY: "${user:MY_WIKI_API_KEY}" },
    });
    expect(read.servers[0].inputs.flatMap(adviceFor)).toEqual([
      expect.stringContaining("set MY_WIKI_FOLDER in Toolyard's environment"),
      expect.stringContaining("toolyard secret set MY_WIKI_API_KEY"),
    ]);
  });

  test("take an answer as text", async () => {
    const [server] = (await paste({ inputs, servers: { a: entry } })).servers;
    const answers = new Map([
      ["folder", "$HOME/${x} $&"],
      ["apiKey", "k"],
    ]);
    expect(targetOf(fillInputs(server.definition, server.inputs, answers)).args).toEqual([
      "$HOME/${x} $&",
      "eu",
    ]);
  });
});

test("a timeout that can only be in milliseconds is read so, even in Toolyard's own file", () => {
  const secondsOf = (timeout) => parseServer("s", { command: "tool", timeout }).config.timeoutSeconds;

  expect([30_000, "60000", "30000s", 3600, 5400, 86_400].map(secondsOf)).toEqual([
    30, 60, 30_000, 3600, 5400, 86_400,
  ]);
});
