// Checks the direction of imports between the folders of each workspace. Tests and fixtures may import anything.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path/posix";

/** In each list, a folder may import only the folders after it. */
const LAYERS = [
  ["services/gateway/src", ["app", "features", "inbound", "core"]],
  ["services/gateway/src/core", ["calls", "servers", "identity"]],
  ["services/cli/src", ["commands", "run", "client", "options", "output"]],
];
/** The folders in each of these never import each other. */
const INDEPENDENT = ["services/gateway/src/features", "services/node/src/tools"];

/** Every relative import in the source, as `[file, imported file]`. */
function readImports() {
  const files = ["libs", "services"]
    .flatMap((group) => readdirSync(group).map((name) => `${group}/${name}/src`))
    .flatMap((src) =>
      readdirSync(src, { recursive: true }).map((file) => `${src}/${file.replaceAll("\\", "/")}`),
    )
    .filter((file) => /\.tsx?$/.test(file) && !/\.(test|fixture)\.tsx?$/.test(file));
  return files.flatMap((file) =>
    [...readFileSync(file, "utf8").matchAll(/(?:from |import\(?\s*)"(\.\.?\/[^"]+)"/g)].map(([, path]) => [
      file,
      join(dirname(file), path),
    ]),
  );
}

/** The folder directly under `parent` that holds the file, if there is one. */
function childOf(parent, file) {
  const [child, ...rest] = file.slice(parent.length + 1).split("/");
  return file.startsWith(`${parent}/`) && rest.length > 0 ? child : undefined;
}

function wrongDirections([file, imported]) {
  const upward = LAYERS.filter(([parent, order]) => {
    const [from, to] = [file, imported].map((path) => order.indexOf(childOf(parent, path)));
    return to >= 0 && to < from;
  }).map(([, order]) => `imports go down ${order.join(" > ")}`);
  const sideways = INDEPENDENT.filter((parent) => {
    const [from, to] = [file, imported].map((path) => childOf(parent, path));
    return from && to && from !== to;
  }).map((parent) => `the folders in ${parent} never import each other`);
  return [...upward, ...sideways].map((rule) => `${file} imports ${imported}, but ${rule}.`);
}

/** A workspace's index.ts and main.ts stand above all of its folders, so they are left out. */
function folderCycles(imports) {
  const graph = new Map();
  for (const [file, imported] of imports.filter(([file]) => !/\/src\/(index|main)\.tsx?$/.test(file))) {
    const [from, to] = [dirname(file), dirname(imported)];
    if (from !== to) graph.set(from, (graph.get(from) ?? new Set()).add(to));
  }
  const done = new Set();
  function visit(folder, trail) {
    if (trail.includes(folder))
      return [`These folders form a cycle: ${[...trail.slice(trail.indexOf(folder)), folder].join(" > ")}`];
    if (done.has(folder)) return [];
    done.add(folder);
    return [...(graph.get(folder) ?? [])].flatMap((next) => visit(next, [...trail, folder]));
  }
  return [...graph.keys()].flatMap((folder) => visit(folder, []));
}

const imports = readImports();
const problems = [...imports.flatMap(wrongDirections), ...folderCycles(imports)];
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
