import { multiselect, text } from "@clack/prompts";
import type { Input } from "@toolyard/config";
import { printable } from "@toolyard/telemetry/printable";
import { askForSecret, exitIfCancelled } from "../../../output/prompts.ts";

export async function chooseServers<Server extends { name: string }>(servers: Server[]): Promise<Server[]> {
  const names = servers.map(({ name }) => name);
  const chosen = exitIfCancelled(
    await multiselect({
      message: "Add these? Space leaves one out, and Enter adds the rest.",
      options: names.map((name) => ({ value: name, label: printable(name) })),
      initialValues: names,
      required: false,
    }),
  );
  return servers.filter(({ name }) => chosen.includes(name));
}

/** The answers, by the inputs' ids. An input that the user skips has none. */
export async function askForInputs(server: string, inputs: Input[]): Promise<Map<string, string>> {
  const answers = new Map<string, string>();
  for (const { id, description, isSecret, fallback } of inputs) {
    const message = printable(
      `${server}: ${description} (Enter to ${fallback ? "keep the default" : "set it later"})`,
    );
    const answer = isSecret ? await askForSecret(message) : exitIfCancelled(await text({ message }));
    if (answer?.trim()) answers.set(id, answer.trim());
  }
  return answers;
}
