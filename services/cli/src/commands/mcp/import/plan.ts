import { isAbsolute } from "node:path";
import { objectOf, stringOf } from "@toolyard/base";
import { SERVER_NAME } from "@toolyard/clients";
import {
  defaultServers,
  fillInputs,
  type ImportedServer,
  identityOf,
  type MergedServer,
  maskDefinition,
} from "@toolyard/config";
import { isLoopback } from "@toolyard/http-server";
import { rowsWith, table } from "../../../output/print.ts";
import type { SourceOptions } from "./sources.ts";
export interface PlannedServer extends MergedServer {
  /** Why a valid entry is not added, as a sentence. */
  skipped?: string;
}

interface PlanOptions extends SourceOptions {
  isSearch: boolean;
  force?: boolean;
}

/** Decides which of the servers to add, given those that the gateway has `listed`. */
export function planImport(
  servers: MergedServer[],
  listed: Array<{ name: string; definition?: unknown }>,
  options: PlanOptions,
): PlannedServer[] {
  const present = listed.filter(({ definition }) => !isBundledDefault(definition));
  // The gateway shows its entries only with their secrets masked.
  const twins = new Map(present.map(({ name, definition }) => [identityOf(objectOf(definition)), name]));

  function reasonToSkip(server: MergedServer): string | undefined {
    const { name } = server;
    if (options.name === undefined && isToolyard(server))
      return `Left out "${name}", which is how the client reaches Toolyard.`;
    if (present.some((one) => one.name === name)) {
      return options.force ? undefined : `Kept the "${name}" that you have. --force replaces it.`;
    }
    const twin = options.isSearch && !options.force && twins.get(identityOf(maskedEntryOf(server)));
    if (twin) return `Left out "${name}", which looks like the "${twin}" that you have. --force adds it.`;
    return options.isSearch && options.isForOtherMachine && namesThisMachine(server)
      ? `Left out "${name}", which names a path or an address on this machine. Import its file to add it.`
      : undefined;
  }

  return servers.map((server) => {
    if (server.error) return server;
    const isMisplaced = options.isForOtherMachine && !options.isSearch && namesThisMachine(server);
    const warnings = isMisplaced
      ? ["its paths and loopback addresses will be those of the gateway's machine"]
      : [];
    return { ...server, skipped: reasonToSkip(server), warnings: [...server.warnings, ...warnings] };
  });
}

/** What would be added and what would not, with secrets masked. */
export function previewOf(plan: PlannedServer[], sources: Map<ImportedServer, string>): string {
  const rows = plan
    .filter(({ error, skipped }) => !error && !skipped)
    .flatMap((server) => {
      const from = [...new Set(server.copies.map((copy) => sources.get(copy)))].join(", ");
      return rowsWith([server.name, from], [...summaryOf(maskedEntryOf(server)), ...server.warnings]);
    });
  const lines = rows.length > 0 ? [table([["NAME", "FROM", "SERVER"], ...rows])] : [];
  return [...lines, ...plan.flatMap(({ skipped }) => skipped ?? [])].join("\n");
}

function maskedEntryOf({ definition, inputs }: ImportedServer): Record<string, unknown> {
  return objectOf(maskDefinition(fillInputs(definition, inputs)));
}

function summaryOf(entry: Record<string, unknown>): string[] {
  const listed = (...lists: unknown[]): string => lists.flatMap((list) => list ?? []).join(", ");
  const excluded = listed(entry.excludeTools, entry.disabledTools);
  const lines = [
    wordsOf(entry).join(" "),
    entry.cwd && `in ${entry.cwd}`,
    entry.includeTools && `only ${listed(entry.includeTools) || "prompts and resources"}`,
    excluded && `without ${excluded}`,
    entry.timeout && `timeout ${entry.timeout}`,
    (entry.disabled === true || entry.enabled === false) && "disabled",
  ];
  return lines.map(stringOf).filter(Boolean);
}

function wordsOf({ openapi, url, serverUrl, httpUrl, command, args }: Record<string, unknown>): string[] {
  return [openapi || url || serverUrl || httpUrl || command, args ?? []].flat().map(String);
}

function namesThisMachine({ definition }: ImportedServer): boolean {
  const texts = [...wordsOf(definition), stringOf(definition.cwd), stringOf(definition.envFile)];
  return texts.some((text) => {
    const hostname = /^https?:/i.test(text) && URL.parse(text)?.hostname;
    return hostname ? isLoopback(hostname) : isAbsolute(text) || /^(?:~|\$\{(?:HOME|userHome)\})/.test(text);
  });
}

/** The bundled server gives way to the first one that is added, so its name is free. */
function isBundledDefault(definition: unknown): boolean {
  const [bundled] = defaultServers("").entries;
  return objectOf(definition).description === objectOf(bundled?.definition).description;
}

function isToolyard({ name, definition }: ImportedServer): boolean {
  return name === SERVER_NAME || /\btoolyard(?:\.js|@\S+)? stdio\b/.test(wordsOf(definition).join(" "));
}
