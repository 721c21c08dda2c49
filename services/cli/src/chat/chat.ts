import { createInterface } from "node:readline";
import { messageOf } from "@toolyard/base";
import { suggest } from "@toolyard/catalog";
import { type ApiClient, bodyOf, withApi } from "../api-client.ts";
import { ExitCode } from "../exit.ts";
import { complain, isInteractive } from "../output.ts";
import { type ChatFlags, converse, serversIn } from "./converse.ts";

const HELP = `/mcp [on|off <servers>]  show the servers, or switch some, or "all"
/model [name]            show the models, or move to another
/new                     start a new conversation
/quit                    leave`;

interface State {
  conversation?: string;
  model?: string;
  /** Absent for all. */
  servers?: string[];
  /** Those of all that are switched off. To name the rest would require each to be usable. */
  off: string[];
}

export function chat(flags: ChatFlags): Promise<void> {
  return withApi(flags, async (api) => {
    const state: State = { model: flags.model, servers: serversIn(flags.mcp ?? ["all"]), off: [] };
    const lines = createInterface({
      input: process.stdin,
      output: isInteractive() ? process.stdout : undefined,
    });
    let answering: AbortController | undefined;
    lines.on("SIGINT", () => (answering ? answering.abort(new Error("Stopped.")) : lines.close()));
    let isOpen = isInteractive();
    lines.on("close", () => {
      isOpen = false;
    });
    if (isOpen) {
      complain("Type /help for the commands. Ctrl-C stops an answer.");
      lines.prompt();
    }
    for await (const typed of lines) {
      const line = typed.trim();
      if (line === "/quit" || line === "/exit") break;
      answering = new AbortController();
      try {
        if (/^\/\w+(\s|$)/.test(line)) await obey(api, state, line);
        else if (line) await send(api, state, line, answering.signal);
      } catch (error) {
        complain(answering.signal.aborted ? "\nStopped." : `error: ${messageOf(error)}`);
        if (!isInteractive()) process.exitCode = ExitCode.failed;
      }
      answering = undefined;
      if (isOpen) lines.prompt();
    }
    lines.close();
  });
}

function send(api: ApiClient, state: State, message: string, signal: AbortSignal): Promise<string> {
  const { conversation, model, servers, off } = state;
  function onStart(id: string | undefined): void {
    state.conversation = id;
  }
  return converse(
    api,
    { message, conversation, model, tools: { servers, deny: off } },
    { prints: true, signal, onStart },
  );
}

async function obey(api: ApiClient, state: State, line: string): Promise<void> {
  const [command, word, ...rest] = line.split(/\s+/);
  if (command === "/new") {
    state.conversation = undefined;
  } else if (command === "/model") {
    const { models } = await bodyOf(api.models.$get());
    const names = models.map(({ name }) => name);
    if (word) state.model = known(word, names, "model");
    const current = state.model ?? names[0];
    complain(models.map(({ name, model }) => `${name === current ? "*" : " "} ${name}/${model}`).join("\n"));
  } else if (command === "/mcp" && (word === undefined || word === "on" || word === "off")) {
    const all = (await bodyOf(api.servers.$get())).servers.map(({ name }) => name);
    const named = serversIn(rest)?.map((name) => known(name, all, "server"));
    if (word) Object.assign(state, switched(state, named, word === "on"));
    const isOn = (name: string): boolean =>
      (state.servers ?? all).includes(name) && !state.off.includes(name);
    complain(all.map((name) => `${isOn(name) ? "on " : "off"} ${name}`).join("\n"));
  } else {
    complain(HELP);
  }
}

function switched(
  { servers, off }: State,
  named: string[] | undefined,
  isOn: boolean,
): Pick<State, "servers" | "off"> {
  if (!named) return { servers: isOn ? undefined : [], off: [] };
  const listed = (names: string[], isIn: boolean): string[] => [
    ...names.filter((name) => !named.includes(name)),
    ...(isIn ? named : []),
  ];
  return servers ? { servers: listed(servers, isOn), off } : { servers, off: listed(off, !isOn) };
}

function known(name: string, names: string[], noun: string): string {
  if (names.includes(name)) return name;
  throw new Error(`There is no ${noun} "${name}".${suggest(name, names)}`);
}
