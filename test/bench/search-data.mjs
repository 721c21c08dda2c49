import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";

/** The data set in a folder, or those in its subfolders. docs/internals/benchmarks.md has the format. */
export function readDataSets(folder) {
  const candidates = [folder, ...readdirSync(folder).map((name) => join(folder, name))];
  const found = candidates.filter((path) => existsSync(join(path, "catalogue.json")));
  if (found.length === 0) throw new Error(`There is no catalogue.json in ${folder} or its subfolders.`);
  return found.map((path) => {
    const read = (name) => new TextDecoder().decode(readFileSync(join(path, name)));
    const lines = read("queries.jsonl")
      .split("\n")
      .filter((line) => line.trim());
    return {
      name: basename(path),
      tools: JSON.parse(read("catalogue.json")),
      queries: lines.map((line) => JSON.parse(line)),
    };
  });
}

/** As many tools as wanted, a hundred to a server, by repeating the given ones. */
export function repeated(tools, count) {
  return Array.from({ length: count }, (_, at) => {
    const tool = tools[at % tools.length];
    return { ...tool, server: `server${Math.floor(at / 100)}`, name: `${tool.name}_${at % 100}` };
  });
}
