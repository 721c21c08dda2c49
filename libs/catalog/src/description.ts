import { type JsonObject, objectOf, truncate } from "@toolyard/base";
import { type ServiceDescription, UI_EXTENSION } from "@toolyard/mcp";
import { directoryOf } from "./directory.ts";
import type { Listing } from "./listing.ts";

/** Instructions go into every prompt of every client, so they are bounded. */
const MAX_INSTRUCTIONS = 16_000;
const MAX_INSTRUCTIONS_EACH = 4000;
const MAX_NAMES_LENGTH = 400;

/** Declares every capability that a server could have, since servers come and go during a session. */
export function describeAll(listings: Listing[]): ServiceDescription {
  const capabilities = {
    tools: { listChanged: true },
    prompts: { listChanged: true },
    resources: { listChanged: true, subscribe: true },
    completions: {},
    logging: {},
    ...uiExtensionOf(listings),
  };
  if (listings.length === 0) return { capabilities };
  // Some clients show a model only the first line, and one repeats the instructions for every tool.
  const names = directoryOf(
    listings.map(({ server }) => ({ name: server.name })),
    MAX_NAMES_LENGTH,
  );
  return { capabilities, instructions: `Tools of these servers: ${names}.` };
}

/** Each server's own instructions, in a section that names the server. */
export function instructionSections(listings: Listing[]): Map<string, string> {
  const sections = new Map<string, string>();
  for (const { server, instructions = "" } of listings) {
    // Escaping the tag keeps a server from closing its own section and writing in another's name.
    const text = cut(instructions.trim(), MAX_INSTRUCTIONS_EACH).replace(/<(?=[\s/]*server\b)/gi, "&lt;");
    if (text) sections.set(server.name, `<server name=${JSON.stringify(server.name)}>\n${text}\n</server>`);
  }
  return sections;
}

/** One server's own description, without the capabilities that the gateway does not relay. */
export function describeOne(listing: Listing | undefined): ServiceDescription {
  if (!listing) return describeAll([]);
  const { tools, prompts, resources, completions, logging } = listing.capabilities;
  const capabilities = uiExtensionOf([listing]);
  for (const [kind, declared] of Object.entries({ tools: tools ?? {}, prompts, resources })) {
    if (declared) capabilities[kind] = { ...objectOf(declared), listChanged: true };
  }
  if (completions) capabilities.completions = objectOf(completions);
  if (logging) capabilities.logging = objectOf(logging);
  const { instructions } = listing;
  return instructions === undefined
    ? { capabilities }
    : { capabilities, instructions: cut(instructions, MAX_INSTRUCTIONS) };
}

/** A modern server says so if it has MCP Apps. */
function uiExtensionOf(listings: Listing[]): JsonObject {
  const declared = listings
    .map(({ capabilities }) => objectOf(capabilities.extensions)[UI_EXTENSION])
    .find(Boolean);
  return declared ? { extensions: { [UI_EXTENSION]: objectOf(declared) } } : {};
}

function cut(text: string, length: number): string {
  if (text.length <= length) return text;
  return `${truncate(text, length)} [cut short]`;
}
