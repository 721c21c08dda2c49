import { type Definition, type RegistryEntry, summaryOf } from "@toolyard/registry";
import type { ClientFlags } from "../../../client/api-client.ts";
import { isInteractive, print, table } from "../../../output/print.ts";
import { type AddFlags, envOf, headersOf } from "./add-flags.ts";
import { checkDefinition, saveNew } from "./save.ts";

/** An npm package that the user named directly has no `source`. */
export type AddableEntry = Omit<RegistryEntry, "source"> & Partial<Pick<RegistryEntry, "source">>;

export async function addEntry(entry: AddableEntry, flags: AddFlags, gateway: ClientFlags): Promise<void> {
  const name = flags.name ?? entry.name;
  const target = applyFlags(entry.definition, flags);
  const definition = { ...target, isolation: flags.isolation };
  checkDefinition(name, definition);
  show(entry, target);
  // Anyone can publish to a registry.
  if (entry.source === "registry" && isInteractive()) {
    const { confirmAdding } = await import("./registry-prompts.ts");
    if (!(await confirmAdding(name))) return print("Nothing was added.");
  }
  await saveNew(name, definition, gateway, flags.force);
}

function applyFlags(definition: Definition, flags: AddFlags): Definition {
  if ("url" in definition) {
    const typed = headersOf(flags);
    if (!typed) return definition;
    const names = Object.keys(typed).map((name) => name.toLowerCase());
    const untouched = Object.entries(definition.headers ?? {}).filter(
      ([name]) => !names.includes(name.toLowerCase()),
    );
    return { ...definition, headers: { ...Object.fromEntries(untouched), ...typed } };
  }
  const typed = envOf(flags);
  if (!typed) return definition;
  // A container gets only the variables that `docker run` names.
  const added = Object.keys(typed).filter((name) => definition.env?.[name] === undefined);
  const passed = definition.command === "docker" ? added.flatMap((name) => ["-e", name]) : [];
  return {
    ...definition,
    args: definition.args.toSpliced(1, 0, ...passed),
    env: { ...definition.env, ...typed },
  };
}

function show(entry: AddableEntry, target: Definition): void {
  const [listed, final] = [valuesOf(entry.definition), valuesOf(target)];
  // What was typed may be a secret, so only the entry's own values are shown.
  const own = Object.entries(listed).filter(([name, value]) => final[name] === value);
  const needed = entry.variables.filter(({ name }) => JSON.stringify(target).includes(`\${${name}}`));
  const rows = [
    ["url" in target ? "Connects to" : "Runs", summaryOf(target)],
    ...own.map(([name, value]) => ["With", "url" in target ? `${name}: ${value}` : `${name}=${value}`]),
    ...needed.map(({ name, description }) => ["Needs", description ? `${name} (${description})` : name]),
  ];
  print(`${entry.id}: ${entry.description}\n${table(rows, "  ")}`);
}

function valuesOf(definition: Definition): Record<string, string> {
  return ("url" in definition ? definition.headers : definition.env) ?? {};
}
