import { ROOT } from "../support/home.mjs";

const LOCK = `JSON.parse((await tools.files.read_text_file({ path: "${ROOT}/package-lock.json" })).content).packages`;

/** Five questions about this repository, as scripts for the reference filesystem and memory servers. */
export const TASKS = {
  "Packages with an unusual licence": `
    const packages = Object.entries(${LOCK});
    return packages
      .filter(([, { license }]) => license && !/MIT|ISC|Apache|BSD/.test(license))
      .map(([path, { license }]) => path.split("node_modules/").at(-1) + " " + license);`,
  "The five folders with the most files": `
    const { content } = await tools.files.directory_tree({ path: "${ROOT}/libs", excludePatterns: ["node_modules"] });
    const count = (path, entries) => [
      [path, entries.filter(({ type }) => type === "file").length],
      ...entries.flatMap(({ name, children }) => (children ? count(path + "/" + name, children) : [])),
    ];
    return count("libs", JSON.parse(content)).sort((a, b) => b[1] - a[1]).slice(0, 5);`,
  "Headings of the docs that name Redis": `
    const found = await tools.files.search_files({ path: "${ROOT}/docs", pattern: "**/*.md" });
    const { content } = await tools.files.read_multiple_files({ paths: found.content.split("\\n") });
    return content.split("\\n").filter((line) => /^#+ .*Redis/.test(line)).sort();`,
  "Copy the dependencies into a graph": `
    const packages = Object.entries(${LOCK}).filter(([path]) => /^node_modules\\/(@[^/]+\\/)?[^/]+$/.test(path));
    const nameOf = (path) => path.slice("node_modules/".length);
    const entities = packages.map(([path, { version }]) => ({ name: nameOf(path), entityType: "package", observations: [String(version)] }));
    const relations = packages.flatMap(([path, { dependencies = {} }]) =>
      Object.keys(dependencies).map((to) => ({ from: nameOf(path), to, relationType: "needs" })));
    await tools.graph.create_entities({ entities });
    await tools.graph.create_relations({ relations });
    return [entities.length, relations.length];`,
  "The five packages most depended on": `
    const counts = {};
    for (const { to } of (await tools.graph.read_graph({})).relations) counts[to] = (counts[to] ?? 0) + 1;
    return Object.entries(counts).sort((a, b) => b[1] - a[1]).slice(0, 5);`,
};

/** Scripts that never end by themselves, and what their errors must say. */
export const RUNAWAYS = {
  "An endless loop": ["for (;;);", /cpu_time/],
  "A memory bomb": ["const all = []; for (;;) all.push(new Array(1e5).fill(1));", /script_limits.memory/],
  "Deep recursion": ["const down = () => down() + 1; down();", /stack overflow/],
  "10,000 calls at once": [
    "await Promise.all(Array.from({ length: 1e4 }, () => tools.echo.echo({ message: 'a' })));",
    /script_limits.calls/,
  ],
  "10,000 calls in turn": [
    "for (let i = 0; i < 1e4; i++) await tools.echo.echo({ message: 'a' });",
    /script_limits.calls/,
  ],
};
