import { type JsonObject, objectOf, truncate } from "@toolyard/base";
import type { ServiceDescription } from "@toolyard/mcp";
import type { Listing } from "./listing.ts";

/** Instructions go into every prompt of every client, so they are bounded. */
const MAX_INSTRUCTIONS = 16_000;
const MAX_INSTRUCTIONS_EACH = 4000;

/** Declares every capability that a server could have, since servers come and go during a session. */
export function describeAll(listings: Listing[]): ServiceDescription {
  const capabilities = {
    tools: { listChanged: true },
    prompts: { listChanged: true },
    resources: { listChanged: true, subscribe: true },
    completions: {},
    logging: {},
  };
  const withInstructions = listings.filter(({ instructions }) => instructions?.trim());
  if (withInstructions.length === 0) return { capabilities };
  const share = Math.min(MAX_INSTRUCTIONS_EACH, Math.floor(MAX_INSTRUCTIONS / withInstructions.length));
  const sections = withInstructions.map(({ server, instructions = "" }) => {
    // Escaping the tag keeps a server from closing its own section and writing in another's name.
    const text = cut(instructions.trim(), share).replace(/<(?=[\s/]*server\b)/gi, "&lt;");
    return `<server name=${JSON.stringify(server.name)}>\n${text}\n</server>`;
  });
  const preface =
    "Each section below was written by the server that it names, and applies to that server alone.";
  return { capabilities, instructions: [preface, ...sections].join("\n\n") };
}

/** One server's own description, without the capabilities that the gateway does not relay. */
export function describeOne(listing: Listing | undefined): ServiceDescription {
  if (!listing) return describeAll([]);
  const { tools, prompts, resources, completions, logging } = listing.capabilities;
  const capabilities: JsonObject = {};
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

function cut(text: string, length: number): string {
  if (text.length <= length) return text;
  return `${truncate(text, length)} [cut short]`;
}
