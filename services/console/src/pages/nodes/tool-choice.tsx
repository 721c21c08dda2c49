import { Checkbox, SimpleGrid } from "@mantine/core";
import type { NodeToolName } from "@toolyard/gateway/features/nodes/schemas.ts";
import type { ReactNode } from "react";

const TOOLS: Record<NodeToolName, string> = {
  read_file: "Reads a text file.",
  write_file: "Creates or replaces a file.",
  edit_file: "Changes part of a file.",
  glob: "Finds files by name.",
  grep: "Searches in files.",
  shell: "Runs a bash command.",
  web_search: "Searches the web.",
  read_url: "Reads a web page.",
  image_generate: "Makes an image, if the box has a model.",
};
const NAMES = Object.keys(TOOLS);

/** The names in a value of `--tools`. */
export function toolsIn(flag: string): string[] {
  const given = flag.split(/[\s,]+/);
  return NAMES.filter((name) => given.includes(name) || given.includes("all"));
}

/** The value of `--tools` for these names. Throws if there is none. */
export function toolsFlagOf(chosen: string[]): string {
  if (chosen.length === 0) throw new Error("Choose at least one tool.");
  return chosen.length === NAMES.length ? "all" : NAMES.filter((name) => chosen.includes(name)).join(",");
}

export function ToolChoice(props: { value: string[]; onChange(names: string[]): void }): ReactNode {
  return (
    <Checkbox.Group label="Tools" {...props}>
      <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="xs" mt={6}>
        {Object.entries(TOOLS).map(([name, description]) => (
          <Checkbox key={name} value={name} label={name} description={description} />
        ))}
      </SimpleGrid>
    </Checkbox.Group>
  );
}
