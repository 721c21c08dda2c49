import { createInterface } from "node:readline";
import { messageOf } from "@toolyard/base";
import { suggest } from "@toolyard/catalog";
import { type ApiClient, bodyOf, withApi } from "../../client/api-client.ts";
import { ExitCode } from "../../output/exit.ts";
import { isInteractive, printStderr } from "../../output/print.ts";
import { type ChatFlags, parseServerList, sendChatMessage } from "./send-message.ts";

const HELP = `/mcp [on|off <servers>]  show the servers, or switch some, or "all"
/model [name]            show the models, or move to another
/new                     start a new conversation
/quit                    leave`;

interface ChatState {
  conversation?: string;
  model?: string;
  /** The servers that the model may use. Absent means all of them. */
  servers?: string[];
  /**
   * The servers that are switched off while `servers` is absent. Listing the others would require each to be
   * usable.
   */
  off: string[];
}

export function chat(flags: ChatFlags): Promise<void> {
  return withApi(flags, async (api) => {
    const state: ChatState = { model: flags.model, servers: parseServerList(flags.mcp ?? ["all"]), off: [] };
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
      printStderr("Type /help for the commands. Ctrl-C stops an answer.");
      lines.prompt();
    }
    for await (const typed of lines) {
      const line = typed.trim();
      if (line === "/quit" || line === "/exit") break;
      answering = new AbortController();
      try {
        if (/^\/\w+(\s|$)/.test(line)) await runSlashCommand(api, state, line);
        else if (line) await send(api, state, line, answering.signal);
      } catch (error) {
        printStderr(answering.signal.aborted ? "\nStopped." : `error: ${messageOf(error)}`);
        if (!isInteractive()) process.exitCode = ExitCode.failed;
      }
      answering = undefined;
      if (isOpen) lines.prompt();
    }
    lines.close();
  });
}

function send(api: ApiClient, state: ChatState, message: string, signal: AbortSignal): Promise<string> {
  const { conversation, model, servers, off } = state;
  const request = { message, conversation, model, tools: { servers, deny: off } };
  return sendChatMessage(api, request, { prints: true, signal, onStart: (id) => (state.conversation = id) });
}

async function runSlashCommand(api: ApiClient, state: ChatState, line: string): Promise<void> {
  const [command, word, ...rest] = line.split(/\s+/);
  if (command === "/new") {
    state.conversation = undefined;
  } else if (command === "/model") {
    const { models } = await bodyOf(api.models.$get());
    const names = models.map(({ name }) => name);
    if (word) state.model = requireKnown(word, names, "model");
    const current = state.model ?? names[0];
    printStderr(
      models.map(({ name, model }) => `${name === current ? "*" : " "} ${name}/${model}`).join("\n"),
    );
  } else if (command === "/mcp" && (word === undefined || word === "on" || word === "off")) {
    const all = (await bodyOf(api.servers.$get())).servers.map(({ name }) => name);
    const named = parseServerList(rest)?.map((name) => requireKnown(name, all, "server"));
    if (word) Object.assign(state, switched(state, named, word === "on"));
    const isOn = (name: string): boolean =>
      (state.servers ?? all).includes(name) && !state.off.includes(name);
    printStderr(all.map((name) => `${isOn(name) ? "on " : "off"} ${name}`).join("\n"));
  } else {
    printStderr(HELP);
  }
}

function switched(
  { servers, off }: ChatState,
  named: string[] | undefined,
  isOn: boolean,
): Pick<ChatState, "servers" | "off"> {
  if (!named) return { servers: isOn ? undefined : [], off: [] };
  const listed = (names: string[], isIn: boolean): string[] => [
    ...names.filter((name) => !named.includes(name)),
    ...(isIn ? named : []),
  ];
  return servers ? { servers: listed(servers, isOn), off } : { servers, off: listed(off, !isOn) };
}

function requireKnown(name: string, names: string[], noun: string): string {
  if (names.includes(name)) return name;
  throw new Error(`There is no ${noun} "${name}".${suggest(name, names)}`);
}
