import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scratchPath } from "../files/scratch.fixture.ts";
import { fillInputs, type Import, type ImportOptions, readImport } from "../index.ts";

export function sample(name: string): string {
  return readFileSync(new URL(`../samples/${name}`, import.meta.url), "utf8");
}

/** Each server's entry as it would be saved, or else its error. */
export function entriesOf({ servers }: Import): Record<string, unknown> {
  return Object.fromEntries(
    servers.map(({ name, definition, inputs, error }) => [name, error ?? fillInputs(definition, inputs)]),
  );
}

export function paste(config: unknown, options: Partial<ImportOptions> = {}): Promise<Import> {
  return readImport(typeof config === "string" ? config : JSON.stringify(config), {
    file: "config",
    ...options,
  });
}

/** Writes the files into a new home folder, and imports the first. */
export async function importFrom(
  filesIn: (home: string) => Record<string, unknown>,
  options: Partial<ImportOptions> = {},
): Promise<Import & { home: string; file: string }> {
  const home = scratchPath();
  const files = Object.entries(filesIn(home)).map(([name, content]) => {
    const file = join(home, name);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content));
    return file;
  });
  const [file = ""] = files;
  const env = { HOME: home, ...options.env };
  return { home, file, ...(await readImport(readFileSync(file, "utf8"), { ...options, file, env })) };
}
