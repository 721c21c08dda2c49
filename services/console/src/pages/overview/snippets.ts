import { CLIENT_CONFIGS, type ClientConfig, entryFor, type Machine, snippetOf } from "@toolyard/clients";

export interface Snippet {
  /** The command that does it all, where Toolyard is installed. */
  command?: string;
  /** Tells the user where to put the text. */
  place: string;
  text: string;
}

const HOME = { env: {}, home: "~", xdgConfig: "~/.config" };
const MACHINES: Array<[RegExp, Machine]> = [
  [/Windows/, { ...HOME, isWindows: true, appConfig: "%APPDATA%" }],
  [/Mac OS/, { ...HOME, isWindows: false, appConfig: "~/Library/Application Support" }],
];
const LINUX: Machine = { ...HOME, isWindows: false, appConfig: "~/.config" };

/** Set-up snippets by client. Without a token, a client signs in through the browser. */
export function snippetsFor(base: string, token: string | undefined): Record<string, Snippet> {
  const machine = MACHINES.find(([system]) => system.test(navigator.userAgent))?.[1] ?? LINUX;
  function snippetFor(client: ClientConfig): Snippet {
    const needs = client.remote ? "" : "It needs the toolyard command on the client's PATH.";
    const signIn = client.remote
      ? (client.signIn ?? "The client then asks you to sign in.")
      : `Run: toolyard login ${quoted(base)}`;
    return {
      command: token ? undefined : `toolyard connect ${client.id} --url ${quoted(base)}`,
      place: `Add this to ${client.files(machine).at(-1)}. ${needs} ${token ? "" : signIn}`,
      text: snippetOf(client, entryFor(client, { url: `${base}/mcp`, token })),
    };
  }
  const header = `Authorization: Bearer ${token ?? "YOUR_TOKEN"}`;
  return {
    ...Object.fromEntries(CLIENT_CONFIGS.map((client) => [client.title, snippetFor(client)])),
    curl: {
      place: "This lists the tools.",
      text: `curl ${quoted(`${base}/api/v1/tools`)} --header ${quoted(header)}`,
    },
  };
}

function quoted(text: string): string {
  return /^[\w./:-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
