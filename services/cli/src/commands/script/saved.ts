import { messageOf } from "@toolyard/base";
import {
  atVersion,
  bodyOf,
  type ClientFlags,
  nameParam,
  unlessNotFound,
  withApi,
} from "../../client/api-client.ts";
import { UsageError } from "../../output/exit.ts";
import { print, printJson, printRaw, table } from "../../output/print.ts";
import { readSource } from "./read-source.ts";

interface SaveFlags extends ClientFlags {
  description?: string;
  inputSchema?: string;
  readOnly?: boolean;
}

export async function list(flags: ClientFlags): Promise<void> {
  const { scripts } = await withApi(flags, (api) => bodyOf(api.scripts.$get()));
  if (flags.json) return printJson({ scripts });
  if (scripts.length === 0) return print('No saved scripts. Add one with "toolyard script save".');
  const rows = scripts.map(({ name, source, description }) => [name, source, description]);
  print(table([["NAME", "SOURCE", "DESCRIPTION"], ...rows]));
}

export async function show(name: string, flags: ClientFlags): Promise<void> {
  const script = await withApi(flags, (api) => bodyOf(api.scripts[":name"].$get(nameParam(name))));
  if (flags.json) printJson(script);
  else printRaw(script.code);
}

export async function save(name: string, file: string, flags: SaveFlags): Promise<void> {
  const code = await readSource(file);
  const schema = flags.inputSchema === undefined ? undefined : await readSchema(flags.inputSchema);
  const script = await withApi(flags, async (api) => {
    const route = api.scripts[":name"];
    const before = await bodyOf(route.$get(nameParam(name))).catch(unlessNotFound);
    const description = flags.description ?? before?.description;
    if (description === undefined) throw new UsageError("A new script needs a --description.");
    const json = {
      code,
      description,
      input_schema: schema ?? before?.input_schema,
      read_only: flags.readOnly ?? before?.read_only,
    };
    return bodyOf(route.$put({ ...nameParam(name), json }, atVersion(before?.version)));
  });
  if (flags.json) printJson(script);
  else print(`Saved "${name}". Run it with: toolyard mcp run scripts ${name}`);
}

export async function remove(name: string, flags: ClientFlags): Promise<void> {
  await withApi(flags, (api) => api.scripts[":name"].$delete(nameParam(name)));
  print(`Removed "${name}".`);
}

async function readSchema(file: string): Promise<Record<string, unknown>> {
  const text = await readSource(file);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new UsageError(`${file} is not valid JSON: ${messageOf(error)}`);
  }
}
