import { readdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { installationPaths } from "../installation.ts";
import { readableDisks, writableKernelSettings } from "../policy/kernel-paths.ts";
import { tryMakeFolder } from "../policy/make-folder.ts";
import { type AllowedFolders, narrowPaths, SYSTEM_FOLDERS } from "../policy/narrow-paths.ts";
import { PathRules } from "../policy/path-rules.ts";
import type { Mechanism } from "../policy/plan.ts";
import { pathsOfProgram, searchPathFolders } from "../policy/program-paths.ts";
import { isWithin, realPathOf, statsOf } from "../policy/real-path.ts";
import { narrowingOf, type SandboxedServer, type ServerSandboxOptions } from "./options.ts";
import { protectUserFiles } from "./protect-user-files.ts";
import { sshFilesOf } from "./ssh-files.ts";
import { userFilesOf } from "./user-files.ts";

/** These stay writable on a worker, even if one is its home, its working directory or a script's folder. */
export const SHARED_TEMP = ["/tmp", "/var/tmp"];

export interface LaunchContext {
  program: string;
  /** The server's PATH. */
  searchPath: string | undefined;
  /** The home folder of the user who runs Toolyard. */
  home: string;
  /** The folder that holds the servers' own home folders. */
  homes: string;
  mechanism: Mechanism;
}

/** Decides what a server may read and change. `userFiles` are the user's own files that the rules protect. */
export function serverPaths(
  options: ServerSandboxOptions,
  server: SandboxedServer,
  context: LaunchContext,
): { paths: PathRules; userFiles: string[] } {
  const { ownFolders, ownFiles, dataDir, workspace, isWorker, env, certificates = [] } = options;
  const { userDir, hiddenFiles } = server;
  const rules = narrowingOf(server);
  const paths = rules
    ? narrowedRules({ ...rules, read: [...rules.read, ...certificates] }, context)
    : defaultRules(isWorker, context.home);
  const userFiles = rules ? [] : protectHome(paths, options, server, context);
  if (isWorker)
    paths.limit([...searchPathFolders(env.PATH), ...searchPathFolders(context.searchPath)], "read");
  paths.limit([...readOnlyInstallation(isWorker, context.mechanism), ...writableKernelSettings()], "read");

  const folders = [dataDir, ...ownFolders, ...(isWorker ? [context.homes] : [])].map((folder) =>
    resolve(folder),
  );
  // Only a folder that exists can be hidden, and a server could otherwise create the folder itself.
  for (const folder of folders) tryMakeFolder(folder);
  const inWorkspace = paths.within(workspace);
  paths.limit([...folders, ...readableDisks()], "none");
  for (const { path, access } of inWorkspace) paths.allowReal(path, access);
  // A certificate is often kept beside the settings. A folder of them stays hidden there, as it may hold more.
  paths.allow(
    certificates.filter((path) => statsOf(realPathOf(path).path)?.isFile()),
    "read",
  );
  if (!rules) paths.allow([workspace], "write");
  if (userDir) paths.allow([userDir], "write");
  paths.limit(
    [...ownFiles, ...hiddenFiles].map((file) => resolve(file)),
    "none",
  );
  return { paths, userFiles };
}

function protectHome(
  paths: PathRules,
  { env, isWorker }: ServerSandboxOptions,
  { rules = { read: [], write: [], network: true } }: SandboxedServer,
  { home, program, mechanism }: LaunchContext,
): string[] {
  const files = userFilesOf(home, env, basename(program));
  // A mount needs a folder to cover. Under Landlock or on a worker, a server cannot make these anyway.
  if (mechanism.kind === "namespaces" && !isWorker) files.foldersToMake.forEach(tryMakeFolder);
  return protectUserFiles(paths, files, sshFilesOf(home), rules);
}

function narrowedRules(
  { read, write, network }: AllowedFolders,
  { program, searchPath }: LaunchContext,
): PathRules {
  const programs = [...searchPathFolders(searchPath), ...pathsOfProgram(program)];
  return narrowPaths({ read: [...read, ...programs], write, network });
}

function defaultRules(isWorker: boolean, home: string): PathRules {
  const paths = new PathRules("write");
  if (!isWorker) return paths;
  // Programs load code and settings from these two: .npmrc, node_modules, a Python module.
  const loaded = [home, process.cwd()].filter((folder) => !SHARED_TEMP.includes(folder));
  // The outer one goes first, so that its ordinary folders do not reopen the inner one.
  for (const folder of loaded.sort((one, other) => one.length - other.length)) {
    paths.limit([folder], "read").allow(ordinaryFoldersIn(folder), "write");
  }
  return paths.limit(SYSTEM_FOLDERS.filter(statsOf), "read");
}

function ordinaryFoldersIn(folder: string): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isDirectory() && !entry.name.startsWith(".") && entry.name !== "node_modules")
      .map(({ name }) => join(folder, name));
  } catch {
    return [];
  }
}

function readOnlyInstallation(isWorker: boolean, { kind }: Mechanism): string[] {
  if (kind === "namespaces") return [process.execPath, ...installationPaths()];
  // Protecting Node alone would take a rule for each of the thousands of programs beside it.
  const node = process.execPath.replace(/(?<=\/bin)\/[^/]+$/, "");
  // When npx ran Toolyard from its cache, protecting it would close that cache to new packages.
  return [node, ...installationPaths()].filter((path) => isWorker || !path.includes("/_npx/"));
}

/** The secret files that lie outside Toolyard's own folders, and so are hidden one by one. */
export function filesToMask(
  { ownFolders, ownFiles, dataDir, workspace }: ServerSandboxOptions,
  server: SandboxedServer,
): string[] {
  const realOf = (path: string): string => realPathOf(resolve(path)).path;
  const folders = [dataDir, ...ownFolders].map(realOf);
  const isOutside = (path: string): boolean =>
    isWithin(path, realOf(workspace)) || !folders.some((folder) => isWithin(path, folder));
  return [...ownFiles, ...server.hiddenFiles]
    .map((file) => resolve(file))
    .filter((file) => isOutside(realOf(file)));
}
