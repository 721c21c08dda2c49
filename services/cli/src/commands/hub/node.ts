import { readSecret } from "@toolyard/config/basics";
import type { ShownNode } from "@toolyard/gateway/features/nodes/routes.ts";
import { bodyOf, type ClientFlags, idParam, withApi } from "../../client/api-client.ts";
import { parseDuration } from "../../options/duration.ts";
import { ExitCode, UsageError } from "../../output/exit.ts";
import { pluralise, print, printJson, printStderr, table, warn } from "../../output/print.ts";

interface AddFlags extends ClientFlags {
  tools?: string;
  nodeUrl?: string;
  nodeToken?: string;
  owner?: string;
  shared?: true;
  private?: true;
  timeout?: string;
  pinDefinitions?: true;
  description?: string;
}

export async function add(id: string, flags: AddFlags): Promise<void> {
  const { tools, nodeUrl: url, owner, description } = flags;
  if (flags.shared && flags.private) throw new UsageError("Give either --shared or --private.");
  if (flags.nodeToken !== undefined && url === undefined)
    throw new UsageError("--node-token needs --node-url.");
  const json = {
    id,
    tools,
    url,
    token: url && (flags.nodeToken ?? readSecret(process.env, "TOOLYARD_NODE_TOKEN")),
    owner,
    shared: flags.private ? false : flags.shared,
    timeout: flags.timeout === undefined ? undefined : parseDuration(flags.timeout, "--timeout"),
    pin_definitions: flags.pinDefinitions,
    description,
  };
  const node = await withApi(flags, (api) => bodyOf(api.nodes.$post({ json })));
  if (flags.json) return printJson(node);
  if (!node.command) return print(`Added the node "${id}". Try it with: toolyard node test ${id}`);
  printStderr(`Added the node "${id}". Run this on the box; its token will not be shown again:\n`);
  print(node.command);
  printStderr("\nAdd --write-dir, --read-dir and --shell-allow for what needs no approval.");
  if (!node.shared) printStderr(`Only ${node.owner} sees its tools, until: toolyard node share ${id}`);
  if (/--hub-url '?http:\/\/(127\.|localhost)/.test(node.command)) {
    warn(
      "That hub URL works only on the gateway's own machine. For other boxes, give the gateway a --public-url.",
    );
  }
}

export async function command(
  id: string,
  flags: ClientFlags & { tools?: string; newToken?: true },
): Promise<void> {
  const json = { tools: flags.tools, newToken: flags.newToken };
  const reply = await withApi(flags, (api) =>
    bodyOf(api.nodes[":id"].command.$post({ ...idParam(id), json })),
  );
  if (flags.json) return printJson(reply);
  printStderr(
    reply.token
      ? "Run this on the box. The old token has stopped working, and this one will not be shown again:\n"
      : "Run this on the box. It uses the token that is saved there; --new-token makes another:\n",
  );
  print(reply.command);
}

export async function list(flags: ClientFlags): Promise<void> {
  const { nodes } = await withApi(flags, (api) => bodyOf(api.nodes.$get()));
  if (flags.json) return printJson({ nodes });
  if (nodes.length === 0) return print('No nodes. Mount one with "toolyard node add".');
  const rows = nodes.map((node) => [
    node.id,
    node.owner,
    node.connection,
    node.shared ? "shared" : "private",
    node.state,
    detailOf(node),
  ]);
  print(table([["ID", "OWNER", "CONNECTION", "USE", "STATE", ""], ...rows]));
}

export async function test(id: string, flags: ClientFlags): Promise<void> {
  const node = await withApi(flags, (api) => bodyOf(api.nodes[":id"].test.$post(idParam(id))));
  if (node.state !== "online") process.exitCode = ExitCode.failed;
  if (flags.json) return printJson(node);
  if (node.state !== "online") return printStderr(`error: ${node.error ?? `Node "${id}" is ${node.state}.`}`);
  print(`Node "${id}" listed ${detailOf(node)} in ${node.ms} ms.`);
  for (const warning of node.warnings) warn(`${id}: ${warning}`);
}

export async function share(id: string, shared: boolean, flags: ClientFlags): Promise<void> {
  const node = await withApi(flags, (api) =>
    bodyOf(api.nodes[":id"].$patch({ ...idParam(id), json: { shared } })),
  );
  if (flags.json) printJson(node);
  else if (shared) print(`"${id}" is shared with everyone whose profile allows it.`);
  else print(`Only ${node.owner} can use "${id}".`);
}

export async function remove(id: string, flags: ClientFlags): Promise<void> {
  await withApi(flags, (api) => api.nodes[":id"].$delete(idParam(id)));
  print(`Removed "${id}".`);
}

function detailOf({ state, tools = 0, error = "", lastSeenAt }: ShownNode): string {
  if (state === "online") return pluralise(tools, "tool");
  if (state === "invalid") return error;
  return lastSeenAt ? `last seen ${lastSeenAt}` : "never seen";
}
