import { type JsonObject, sortKeys, stringifyJson } from "@toolyard/base";
import { shellWord } from "@toolyard/config/basics";
import { escapeInvisible } from "@toolyard/telemetry/printable";
import { diffLines } from "diff";
import { bodyOf, type ClientFlags, nameParam, withApi } from "../../client/api-client.ts";
import { pluralise, print, printJson } from "../../output/print.ts";

const MAX_DIFF_MS = 1000;

export async function held(server: string, flags: ClientFlags): Promise<void> {
  const { held: tools } = await withApi(flags, async (api, isLocal) => {
    if (isLocal) await api.servers[":name"].refresh.$post(nameParam(server));
    return bodyOf(api.servers[":name"].held.$get(nameParam(server)));
  });
  if (flags.json) return printJson({ held: tools });
  if (tools.length === 0) return print(`No tool of "${server}" is held.`);
  for (const { id, name, before, after } of tools) {
    const lines = [`${name} is ${before ? "changed" : "new"} (${id})`, ...difference(before, after), ""];
    print(lines.map(escapeInvisible).join("\n"));
  }
  print(`To accept: toolyard mcp accept ${shellWord(server)} ${tools.map(({ id }) => id).join(" ")}`);
}

export async function accept(server: string, ids: string[], flags: ClientFlags): Promise<void> {
  await withApi(flags, (api) => api.servers[":name"].accept.$post({ ...nameParam(server), json: { ids } }));
  print(`Accepted ${pluralise(new Set(ids).size, "definition")}.`);
}

function difference(before: JsonObject | undefined, after: JsonObject): string[] {
  const textOf = (value: JsonObject): string =>
    `${stringifyJson(JSON.parse(JSON.stringify(value, sortKeys)), 2)}\n`;
  const [old, fresh] = [before ? textOf(before) : "", textOf(after)];
  const changes = diffLines(old, fresh, { timeout: MAX_DIFF_MS }) ?? [
    { value: old, added: false, removed: true },
    { value: fresh, added: true, removed: false },
  ];
  return changes.flatMap(({ value, added, removed }) => {
    const mark = (added && "+") || (removed && "-") || " ";
    const lines = value.split("\n").slice(0, -1);
    return lines.map((line) => `${mark} ${line}`);
  });
}
