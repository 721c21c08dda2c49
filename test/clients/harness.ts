import { EventEmitter, on } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { stripVTControlCharacters } from "node:util";
import { expect, onTestFinished } from "vitest";
import { home, until } from "../e2e/harness.ts";
import { listen } from "../fixtures/loopback.mjs";
import { consent } from "../support/consent.mjs";
import { start } from "../support/processes.mjs";
import { terminalArgs } from "../support/terminal.mjs";
import { npmBin } from "./cache.mjs";
import { CLIENTS } from "./clients.mjs";

/** A person's own machine, whose browser is a script that writes down the URL that it is asked to open. */
export function laptop() {
  const user = home();
  const at = (name) => join(user.dir, name);
  function write(name, content, mode = 0o600) {
    mkdirSync(dirname(at(name)), { recursive: true });
    writeFileSync(at(name), content, { mode });
  }
  write("bin/xdg-open", `#!/bin/sh\necho "$1" >> ${at("opened")}\n`, 0o755);
  mkdirSync(at("project"));
  const env = {
    HOME: user.dir,
    PATH: `${at("bin")}:${process.env.PATH}`,
    BROWSER: at("bin/xdg-open"),
    DISPLAY: ":0",
  };

  /** Starts a program in a process group of its own, which ends with the test. */
  function launch(command, args, more = {}) {
    const running = start(command, args, { cwd: at("project"), env: { ...env, ...more }, detached: true });
    running.child.stdin.on("error", () => {});
    onTestFinished(async () => {
      if (!running.hasExited) process.kill(-running.pid, "SIGKILL");
      await running.exited;
    });
    return running;
  }

  /** Waits for the program to open the browser, allows the client there, and follows the redirect. */
  async function allow(theirs, running) {
    const opened = () => existsSync(at("opened")) && /^(.+)\n/.exec(readFileSync(at("opened"), "utf8"))?.[1];
    const url = await until(
      () => opened() || (running.hasExited && "exited"),
      "a browser to open",
      20_000,
    ).catch(String);
    expect(url, stripVTControlCharacters(running.stdout + running.stderr)).toMatch(/^http/);
    rmSync(at("opened"));
    const { page, location } = await consent(theirs, url);
    await (await fetch(location)).text();
    return page;
  }

  /** Some programs sign in only for a person at a terminal. */
  const launchOnTerminal = (command, args, more) =>
    launch("script", terminalArgs(command, args), { TERM: "xterm", ...more });
  return { ...user, env, at, write, launch, launchOnTerminal, allow };
}

/** A real client on a laptop, with a model that does what the test tells it. */
export async function installed(id) {
  const { program, api, prefix, env, files, chat: chatArgs, signIn: signInSteps } = CLIENTS[id];
  const machine = laptop();
  const turns = new EventEmitter();
  let count = 0;
  const model = await listen(async (incoming, response) => {
    const request = JSON.parse((await text(incoming)) || "{}");
    function reply(message) {
      response.writeHead(200, { "content-type": "text/event-stream" });
      response.end(api.events({ id: `call_${++count}`, ...message }).join(""));
    }
    // A request with no tools is not the chat, but asks for a title or the like.
    if (api.toolsIn(request).length > 0) turns.emit("turn", { request, reply });
    else reply({ text: "Title" });
  });
  const modelUrl = new URL(model.url).origin;
  for (const [name, content] of Object.entries(files(modelUrl))) machine.write(name, content);
  const run = (args, more) => machine.launch(npmBin(program), args, { ...env(modelUrl), ...more });

  async function chat(more) {
    const arrivals = on(turns, "turn");
    const running = run(chatArgs, more);
    running.child.stdin.end();
    const ended = running.exited.then(() => ({ value: [] }));
    async function nextTurn() {
      const [turn] = (await Promise.race([arrivals.next(), ended])).value;
      if (!turn) throw new Error(`${program} ended early:\n${running.stdout}${running.stderr}`);
      return turn;
    }
    let turn = await nextTurn();
    /** Has the model reply, and resolves with what it is then told, as JSON text. */
    async function reply(message) {
      turn.reply(message);
      const id = `call_${count}`;
      turn = await nextTurn();
      return JSON.stringify(api.resultIn(turn.request, id));
    }
    return {
      reply,
      request: () => turn.request,
      call: (name, args = {}) =>
        reply({ name: prefix + (id === "codex" ? name.replaceAll("-", "_") : name), args }),
      /** The gateway's tools as the model can see them, by name without the client's prefix. */
      async tools() {
        const listing = { script: "text(ALL_TOOLS.map(({ name }) => name).join(' '))" };
        const all =
          id === "codex"
            ? (await reply(listing)).match(/\w+/g).map((name) => ({ name }))
            : api.toolsIn(turn.request);
        return new Map(
          all
            .filter(({ name }) => name?.startsWith(prefix))
            .map((tool) => [tool.name.slice(prefix.length), tool]),
        );
      },
      async end() {
        turn.reply({ text: "That is all." });
        expect(await running.exited, running.stderr).toBe(0);
        expect(running.stdout).toContain("That is all.");
      },
    };
  }

  async function connect(...flags) {
    const { code, stderr } = await machine.run(["connect", id, ...flags]);
    expect(code, stderr).toBe(0);
  }

  /** Signs in as `toolyard connect` says to. Each of `keys` is typed once the client has shown its prompt. */
  async function signIn(theirs) {
    const { args, keys = [], tokenFile } = signInSteps;
    const running = machine.launchOnTerminal(npmBin(program), args, env(modelUrl));
    for (const [prompt, typed] of keys) {
      await running
        .printed(prompt)
        .catch((error) => expect.fail(`${error.message}:\n${running.stdout.slice(-3000)}`));
      running.child.stdin.write(typed);
    }
    await machine.allow(theirs, running);
    // A client that signs in within its chat does not exit.
    if (tokenFile) await until(() => existsSync(machine.at(tokenFile)), "the client to save its token");
    else expect(await running.exited, running.stdout).toBe(0);
  }
  return { machine, connect, chat, signIn };
}
