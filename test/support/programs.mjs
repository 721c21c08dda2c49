import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, delimiter, dirname, join, normalize } from "node:path";
import { CACHE } from "./home.mjs";

// The tests get a missing program by unpacking its packages in the checkout, which needs no root.

/** For each program: its Debian packages, their executables, and its conda-forge package. */
const SOURCES = {
  "redis-server": {
    debian: ["redis-server", "redis-tools"],
    executables: ["usr/bin/redis-server", "usr/bin/redis-cli"],
    conda: "redis-server",
  },
  // Debian's usr/bin/chromium is a script that works only where apt installs it.
  chromium: { debian: ["chromium", "chromium-common"], executables: ["usr/lib/chromium/chromium"] },
  "chromium-headless-shell": {
    debian: ["chromium-headless-shell", "chromium-common"],
    executables: ["usr/lib/chromium/chromium-headless-shell"],
  },
  glewlwyd: { debian: ["glewlwyd", "glewlwyd-common"], executables: ["usr/bin/glewlwyd"] },
  squid: { debian: ["squid", "squid-common", "squid-langpack"], executables: ["usr/sbin/squid"] },
  promtool: { debian: ["prometheus"], executables: ["usr/bin/promtool"] },
  // PostgreSQL's programs find each other and their data files by their own paths.
  initdb: { conda: "postgresql" },
  uvx: { conda: "uv" },
};

/** Keeps stdout free for the report of a benchmark. */
const TO_STDERR = ["ignore", 2, 2];

export function succeeds(command, ...args) {
  return spawnSync(command, args, { stdio: "ignore", timeout: 60_000 }).status === 0;
}

/** Says whether the program runs from the PATH, after downloading it and adding it there if it was missing. */
export function provideProgram(program) {
  if (succeeds(program, "--version")) return true;
  const prefix = join(CACHE, program);
  if (!existsSync(join(prefix, "bin", program))) download(program, prefix);
  if (!succeeds(join(prefix, "bin", program), "--version")) return false;
  process.env.PATH = join(prefix, "bin") + delimiter + process.env.PATH;
  return true;
}

export function requireProgram(program) {
  if (!provideProgram(program))
    throw new Error(`These tests need ${program} and could not download it. Install it on the PATH.`);
}

export function installFromCondaForge(prefix, packages) {
  if (!succeeds("micromamba", "--version"))
    throw new Error("These tests install programs from conda-forge. Put micromamba on the PATH.");
  const options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"];
  execFileSync("micromamba", ["create", ...options, "--prefix", prefix, ...packages], { stdio: TO_STDERR });
}

function download(program, prefix) {
  const { debian, executables, conda } = SOURCES[program];
  console.error(`The tests need ${program}. Downloading it into ${prefix}`);
  try {
    if (debian && succeeds("apt-get", "--version")) unpackFromDebian(prefix, debian, executables);
    else if (conda) installFromCondaForge(prefix, [conda]);
  } catch (error) {
    console.error(error.message);
  }
}

/** The prefix appears in one step, so neither an interrupted run nor a parallel one can see half of it. */
function unpackFromDebian(prefix, packages, executables) {
  const staging = `${prefix}.${process.pid}`;
  const [root, apt] = [join(staging, "root"), join(staging, "apt")];
  try {
    mkdirSync(join(root, "bin"), { recursive: true });
    const unpack = (archive) =>
      execFileSync("dpkg-deb", ["--vextract", archive, join(root, "lib")], { encoding: "utf8" }).split("\n");
    const files = downloadArchives(apt, packages).flatMap(unpack).map(normalize);
    const libraries = files.filter((path) => /\/lib[^/]+\.so(\.[\d.]+)?$/.test(path));
    const libraryFolders = [...new Set(libraries.map(dirname))];
    for (const path of executables)
      writeFileSync(join(root, "bin", basename(path)), launcher(path, libraryFolders), { mode: 0o755 });
    if (!existsSync(prefix)) renameSync(root, prefix);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

/** Downloads the packages and those of their dependencies that the system lacks, with apt's state in `folder`. */
function downloadArchives(folder, packages) {
  const [lists, archives, config] = ["lists", "archives", "apt.conf"].map((name) => join(folder, name));
  for (const path of [lists, archives]) mkdirSync(join(path, "partial"), { recursive: true });
  const settings = [
    `Dir::State::Lists "${lists}";`,
    `Dir::Cache "${folder}";`,
    `Dir::Log "${folder}";`,
    'Debug::NoLocking "true";',
    // The system's hooks would refresh and clean the system's own caches.
    ...["Pre-Invoke", "Post-Invoke", "Post-Invoke-Success"].map((hook) => `#clear APT::Update::${hook};`),
  ];
  writeFileSync(config, `${settings.join("\n")}\n`);
  const options = ["--config-file", config, "--quiet=2"];
  // The update fails if any source does, although the packages may be in another.
  spawnSync("apt-get", [...options, "update"], { stdio: TO_STDERR });
  const install = ["install", "--download-only", "--reinstall", "--no-install-recommends", ...packages];
  execFileSync("apt-get", [...options, ...install], { stdio: TO_STDERR });
  // A newer C library would not match the system's dynamic loader.
  const names = readdirSync(archives).filter((name) => name.endsWith(".deb") && !name.startsWith("libc6_"));
  return names.map((name) => join(archives, name));
}

/** A script in bin/ that runs an unpacked executable with the unpacked libraries. */
function launcher(executable, libraryFolders) {
  const libraryPath = libraryFolders.map((folder) => `$root/${folder}`).join(":");
  return `#!/bin/sh\nroot="\${0%/*}/../lib"\nLD_LIBRARY_PATH="${libraryPath}" exec "$root/${executable}" "$@"\n`;
}
