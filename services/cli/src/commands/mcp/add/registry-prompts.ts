import { autocomplete, confirm, text } from "@clack/prompts";
import type { RegistryEntry } from "@toolyard/registry";
import { printable } from "@toolyard/telemetry/printable";
import { exitIfCancelled } from "../../../output/prompts.ts";

export async function askForQuery(): Promise<string> {
  return exitIfCancelled(await text({ message: "Search for a server (Enter for the bundled list)" })) ?? "";
}

interface Choice<Value> {
  label: string;
  hint?: string;
  chosen: Value;
}

export function chooseEntry(entries: RegistryEntry[]): Promise<RegistryEntry> {
  return choose(entries.map(choiceOf));
}

/** Resolves with undefined if the person wants to see the registry's matches too. */
export function chooseEntryOrMore(entries: RegistryEntry[]): Promise<RegistryEntry | undefined> {
  return choose([...entries.map(choiceOf), { label: "More from the registry…", chosen: undefined }]);
}

function choiceOf(entry: RegistryEntry): Choice<RegistryEntry> {
  const { id, source, description } = entry;
  return {
    label: printable(source === "bundled" ? `${id} (bundled)` : id),
    hint: printable(description),
    chosen: entry,
  };
}

async function choose<Value>(choices: Choice<Value>[]): Promise<Value> {
  const options = choices.map(({ label, hint }) => ({ value: label, label, hint }));
  for (;;) {
    const value = exitIfCancelled(await autocomplete({ message: "Which server?", options, maxItems: 12 }));
    // Enter gives nothing while the filter matches nothing.
    const choice = choices.find(({ label }) => label === value);
    if (choice) return choice.chosen;
  }
}

export async function confirmAdding(name: string): Promise<boolean> {
  return exitIfCancelled(await confirm({ message: printable(`Add it as "${name}"?`), initialValue: false }));
}
