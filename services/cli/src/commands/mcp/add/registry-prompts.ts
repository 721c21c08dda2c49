import { autocomplete, confirm, text } from "@clack/prompts";
import type { RegistryEntry } from "@toolyard/registry";
import { printable } from "@toolyard/telemetry";
import { exitIfCancelled } from "../../../output/prompts.ts";

export async function askForQuery(): Promise<string> {
  return exitIfCancelled(await text({ message: "Search for a server (Enter for the bundled list)" })) ?? "";
}

export async function chooseEntry(entries: RegistryEntry[]): Promise<RegistryEntry> {
  const options = entries.map(({ id, source, description }) => ({
    value: id,
    label: printable(source === "bundled" ? `${id} (bundled)` : id),
    hint: printable(description),
  }));
  for (;;) {
    const id = exitIfCancelled(await autocomplete({ message: "Which server?", options, maxItems: 12 }));
    // Enter gives nothing while the filter matches nothing.
    const chosen = entries.find((entry) => entry.id === id);
    if (chosen) return chosen;
  }
}

export async function confirmAdding(name: string): Promise<boolean> {
  return exitIfCancelled(await confirm({ message: printable(`Add it as "${name}"?`), initialValue: false }));
}
