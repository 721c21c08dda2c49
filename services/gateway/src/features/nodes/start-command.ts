import { shellWord } from "@toolyard/config";
import type { Node } from "../../core/servers/state/node.ts";

/**
 * The line to run on the box. It puts the token in a file, where no list of processes shows it. Without a token,
 * it uses the file that an earlier line wrote.
 */
export function startCommand(node: Node, token: string | undefined, hubUrl: string): string {
  const { id, url, commandTools: tools = "all" } = node;
  const folder = '"$HOME/.config/toolyard';
  const file = `${folder}/${id}.token"`;
  const connection = url === undefined ? ["--hub-url", hubUrl, "--hub-node-id", id] : listening(new URL(url));
  const serve = ["toolyard", "serve", "mcp", "--tools", tools, ...connection].map(shellWord).join(" ");
  const start = `TOOLYARD_HUB_TOKEN_FILE=${file} ${serve}`;
  if (token === undefined) return start;
  const save = `(umask 077 && mkdir -p ${folder}" && echo ${shellWord(token)} > ${file})`;
  return `${save} && ${start}`;
}

/** Behind TLS, the proxy's port says nothing of the node's. */
function listening({ protocol, hostname, port }: URL): string[] {
  if (protocol === "https:") return ["--allowed-host", hostname];
  return ["--host", hostname, "--port", port || "80"];
}
