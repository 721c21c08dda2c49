import { posix, win32 } from "node:path";
import { stringOf } from "@toolyard/base";
import { errorAt, type Finding, quotePath } from "../../errors/problem.ts";
import { type Entry, mapTexts, type TextPath, textsIn, textsOf } from "../entry-texts.ts";
import { literal } from "./variables.ts";

/** The clients' variables for the folder of a project, a plugin or an extension. */
const FOLDER =
  /\$\{(workspaceFolder|workspaceRoot|workspacePath|extensionPath|CLAUDE_PROJECT_DIR|CLAUDE_PLUGIN_ROOT|PWD|workspaceFolderBasename)(?::-[^}]{0,200})?\}/g;

/** Makes the entry mean the same wherever Toolyard runs, as the client would start it in the project. */
export function adaptToProject(written: Entry, project: string): Entry {
  // A config may have been written on another system.
  const paths = /^(?:[A-Za-z]:|\\\\)/.test(project) ? win32 : posix;
  const folder = literal(project);
  const entry = mapTexts(written, (text, path) =>
    isRelative(text, path)
      ? paths.join(folder, text).replace(/(?<=[^:])[/\\]$/, "")
      : text.replace(FOLDER, (_, name) =>
          name === "workspaceFolderBasename" ? paths.basename(folder) : folder,
        ),
  );
  return entry.command && !entry.cwd ? { ...entry, cwd: folder } : entry;
}

/** An error for each text that has no meaning without the project's folder. `advice` says how to supply it. */
export function checkNeedsNoProject(entry: Entry, advice: string): Finding[] {
  return textsOf(entry).flatMap(({ text, path }) => {
    // `${PWD}` is Toolyard's own, and a default needs no project.
    const variable = [...text.matchAll(FOLDER)].find(
      ([source, name]) => name !== "PWD" && !source.includes(":-"),
    );
    if (variable) return [errorAt(path, `${quotePath(path)} uses ${variable[0]}, ${advice}`)];
    const isFile = isRelative(text, path) || dependsOnCwd(entry, text, path);
    return isFile ? [errorAt(path, `${quotePath(path)} is a path within a project, ${advice}`)] : [];
  });
}

function isRelative(text: string, [key]: TextPath): boolean {
  return (key === "cwd" || key === "envFile") && /^[^~$]/.test(text) && !win32.isAbsolute(text);
}

/** Whether a word of the command line is plainly a relative path, as in `./run` or `node server.js`. */
function dependsOnCwd({ command, args, cwd }: Entry, text: string, [key, index]: TextPath): boolean {
  if (cwd || (key !== "command" && key !== "args")) return false;
  const movesFirst = textsIn(args)
    .slice(0, Math.max(0, Number(index) - 1))
    .some((word) => /^(?:--directory|--cwd|--workdir|-w)\b/.test(word));
  if (/^\.\.?(?:$|[/\\])/.test(text)) return !movesFirst;
  const isScript = index === 0 && /^(?:node|bun|tsx|python3?)$/.test(stringOf(command));
  return isScript && /^\w[^:]*\.(?:[cm]?[jt]s|py)$/.test(text);
}
