import { isObject } from "@toolyard/base";
import { UNUSED_HOST_KEYS } from "../dialects/check-foreign-keys.ts";
import { adaptEntry } from "../dialects/clients/adapt-entry.ts";
import type { Origin } from "../dialects/clients/identify-client.ts";
import { checkNeedsNoProject } from "../dialects/clients/project-folder.ts";
import { type Entry, without } from "../dialects/entry-texts.ts";
import { filtersOf } from "../dialects/rules/client-rules.ts";
import { narrowEntry } from "../dialects/tool-filter.ts";
import { errorAt, type Finding, formatProblem, isError } from "../errors/problem.ts";
import { isKnownKey } from "../schema/server-schema.ts";
import { checkNewServer } from "../servers/parse-server.ts";
import { repeatedKeys } from "../servers/repeated-keys.ts";
import { entryValue } from "../syntax/entry-value.ts";
import { type Member, offsetOf } from "../syntax/json-tree.ts";
import { fillInputs, type Input, inputsOf } from "./inputs.ts";
import type { ImportOptions } from "./read-import.ts";

/** These say how Zed came by a server, and where it runs it in a remote project. */
const ZED_KEYS = ["source", "remote"];

export interface ImportedServer extends Origin {
  name: string;
  /** The entry for `mcp.json`, once its inputs are filled in. */
  definition: Entry;
  inputs: Input[];
  /** Why it cannot be added, with its file and line. */
  error?: string;
  warnings: string[];
}

interface Source extends Origin {
  text: string;
  lineAt(offset: number): number;
  config: Entry;
  settings: Entry[];
  options: ImportOptions;
}

/** Converts and checks one entry of another client's config. */
export function importEntry(server: Member, source: Source): ImportedServer {
  const { client, project, config, options } = source;
  const name = server.key;
  const written = entryValue(server.value, source.text);
  const findings = repeatedKeys(server.value, []);
  const entry = isObject(written) ? convert(name, written, source, findings) : {};
  const inputs = inputsOf(name, entry, config);
  if (isInstalledByClient(entry)) {
    findings.push(
      errorAt(
        [],
        'is installed by the client, whose config does not say how to run it; add it with "toolyard mcp add"',
      ),
    );
  } else
    findings.push(...checkNewServer(name, isObject(written) ? fillInputs(entry, inputs) : written).findings);

  const errors = findings.filter(isError).map(({ severity, path, message }) => {
    const line = source.lineAt(offsetOf(server, path));
    return formatProblem({ severity, file: options.file, line, server: name, message });
  });
  return {
    name,
    client,
    project,
    // Each of the other keys has been named in a warning or an error.
    definition: Object.fromEntries(
      Object.entries(entry).filter(([key, value]) => isKnownKey(key) && value !== null),
    ),
    inputs,
    ...(errors.length > 0 && { error: errors.join("\n") }),
    warnings: [...new Set(findings.filter((finding) => !isError(finding)).map(({ message }) => message))],
  };
}

function convert(name: string, written: Entry, source: Source, findings: Finding[]): Entry {
  const { client, config, settings, options } = source;
  const project = options.project ?? (options.isForOtherMachine ? undefined : source.project);
  const used = without(written, ...UNUSED_HOST_KEYS, ...ZED_KEYS);
  const entry = adaptEntry(used, { client, project, config, env: options.env ?? {} }, findings);
  if (!project && client !== "toolyard") {
    const reason = source.project ? "which is not on the gateway's machine" : "and no project is known";
    findings.push(
      ...checkNeedsNoProject(entry, `${reason}; ${options.projectAdvice ?? "write the whole path"}`),
    );
  }
  return filtersOf(name, settings, source.project, findings).reduce(narrowEntry, entry);
}

/** A Zed extension or a Kiro power has only its settings or its switch in the config. */
function isInstalledByClient(entry: Entry): boolean {
  const keys = Object.keys(entry);
  return keys.length > 0 && keys.every((key) => ["settings", "enabled", "disabled", "timeout"].includes(key));
}
