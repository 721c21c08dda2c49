import type { JsonObject } from "@toolyard/base";
import type { ServiceDescription } from "@toolyard/mcp";
import { describeAll, describeOne, instructionSections } from "./description.ts";
import { directoryOf } from "./directory.ts";
import { renameUiLinks } from "./links.ts";
import type { Listing, Named, Tool } from "./listing.ts";
import { type CatalogEntry, indexNames, type ServerNote } from "./name-index.ts";
import type { NameRules } from "./names.ts";
import { OutputSchemas } from "./output-schemas.ts";
import { UriIndex } from "./uri-index.ts";

export type Lists = Record<"tools" | "prompts" | "resources" | "resourceTemplates", JsonObject[]>;

export interface CatalogTool extends CatalogEntry<Tool> {
  /** The tool's definition as clients are sent it. */
  listed: JsonObject;
}

/** The tools, prompts and resources that a caller can use on one route. A catalog is immutable. */
export interface Catalog {
  tools: ReadonlyMap<string, CatalogTool>;
  toolOf(server: string, originalName: string): CatalogTool | undefined;
  /** The names of the servers that have tools here. */
  servers: string[];
  /** Those servers' names and purposes, as bounded text for a model. */
  directory: string;
  /** The names of the tools that are never deferred. */
  alwaysLoaded: string[];
  prompts: ReadonlyMap<string, CatalogEntry<Named>>;
  uris: UriIndex;
  /** The lists as clients are sent them. */
  lists: Lists;
  description: ServiceDescription;
  /** By server, the instructions that `description` leaves out. */
  instructions: ReadonlyMap<string, string>;
  /** The names that were changed, skipped or replaced, and the schemas that clashed. */
  notes: Array<{ server: string; text: string }>;
}

/** Merges several servers into one catalog, with qualified names. */
export function mergeCatalog(listings: Listing[], rules: NameRules): Catalog {
  return build(listings, describeAll(listings), rules);
}

/** The catalog of one server, with its original names. It is empty until the server has been reached. */
export function singleCatalog(listing: Listing | undefined): Catalog {
  return build(listing ? [listing] : [], describeOne(listing));
}

function build(listings: Listing[], description: ServiceDescription, rules?: NameRules): Catalog {
  const notes: Catalog["notes"] = [];
  const note: ServerNote = (server, text) => notes.push({ server, text });
  const named = indexNames(listings, (listing) => listing.tools, rules, note);
  const prompts = indexNames(listings, (listing) => listing.prompts, rules, note);
  const uris = new UriIndex(listings, rules !== undefined);
  const schemas = new OutputSchemas();
  const budgeted = new Set(
    listings.flatMap(({ server, hasResultBudget }) => (hasResultBudget ? server : [])),
  );
  const tools = new Map<string, CatalogTool>();
  const byServer = new Map<string, Map<string, CatalogTool>>();
  for (const { name, server, definition } of named.values()) {
    // A client refuses a summary from a tool that has an output schema.
    const { outputSchema: _, ...withoutSchema } = definition;
    const checked = budgeted.has(server)
      ? withoutSchema
      : schemas.checkIds(definition, (text) => note(server.name, text));
    const listed = renameUiLinks({ ...checked, name }, (uri) => uris.present(server.name, uri));
    const tool = { name, server, definition, listed };
    tools.set(name, tool);
    byServer.set(server.name, (byServer.get(server.name) ?? new Map()).set(definition.name, tool));
  }
  const toolOf: Catalog["toolOf"] = (server, originalName) => byServer.get(server)?.get(originalName);
  const servers = listings.map(({ server }) => server).filter(({ name }) => byServer.has(name));
  const lists = {
    tools: [...tools.values()].map(({ listed }) => listed),
    prompts: [...prompts.values()].map(({ name, definition }) => ({ ...definition, name })),
    resources: listings.flatMap(({ server, resources }) =>
      resources.map((resource) => ({ ...resource, uri: uris.present(server.name, resource.uri) })),
    ),
    resourceTemplates: listings.flatMap(({ server, resourceTemplates }) =>
      resourceTemplates.map((template) => ({
        ...template,
        uriTemplate: uris.presentTemplate(server.name, template.uriTemplate),
      })),
    ),
  };
  return {
    tools,
    toolOf,
    servers: servers.map(({ name }) => name),
    directory: directoryOf(servers),
    alwaysLoaded: servers.flatMap(({ name, alwaysLoad }) =>
      alwaysLoad.flatMap((tool) => toolOf(name, tool)?.name ?? []),
    ),
    prompts,
    uris,
    lists,
    description,
    instructions: instructionSections(rules ? listings : []),
    notes,
  };
}
