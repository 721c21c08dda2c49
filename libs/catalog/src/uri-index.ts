import { matchesWildcard, parseWildcard, type Wildcard } from "@toolyard/base/wildcard";
import type { ServerConfig } from "@toolyard/config";
import { linksIn } from "./links.ts";
import type { Listing } from "./listing.ts";

/** A qualified URI keeps the scheme `ui://`, by which MCP hosts recognise an app's resource. */
const QUALIFIED = /^(?:toolyard:\/|ui:\/\/toolyard)\/([^/]+)\/(.*)$/s;
const VARIABLE = /\{[^{}]*\}/g;

/** A resource under its server's own URI. */
export interface ResourceLocation {
  server: ServerConfig;
  uri: string;
}

interface Template extends Wildcard {
  /** The length of its fixed text. Of the templates that match a URI, the most specific wins. */
  specificity: number;
  server: ServerConfig;
}

/** A URI that names its server. It is a plain prefix, so it works on templates too. */
export function qualifyUri(server: string, uri: string): string {
  const base = uri.startsWith("ui://") ? "ui://toolyard" : "toolyard:/";
  return `${base}/${segmentOf(server)}/${uri}`;
}

/** Finds the server that a resource URI belongs to. */
export class UriIndex {
  /** The servers that have resources at all, by the segment that names them in a qualified URI. */
  readonly #servers = new Map<string, ServerConfig>();
  readonly #exact = new Map<string, Set<ServerConfig>>();
  readonly #templates: Template[] = [];
  /** The servers that have a template, by its fixed text. */
  readonly #byFixedText = new Map<string, Set<ServerConfig>>();

  /** The servers whose URIs may be asked for with no server name in them. */
  readonly #unqualified = new Set<ServerConfig>();

  /** In a merged catalog a node's URIs are always qualified, or its owner could claim another server's. */
  constructor(listings: Listing[], isMerged = true) {
    for (const { server, capabilities, tools, resources, resourceTemplates } of listings) {
      if (!capabilities.resources) continue;
      this.#servers.set(segmentOf(server.name), server);
      if (isMerged && server.node) continue;
      this.#unqualified.add(server);
      for (const uri of [...resources.map((resource) => resource.uri), ...tools.flatMap(linksIn)]) {
        this.#exact.set(uri, (this.#exact.get(uri) ?? new Set()).add(server));
      }
      for (const { uriTemplate } of resourceTemplates) {
        const fixedText = fixedTextOf(uriTemplate);
        this.#templates.push({
          ...parseWildcard(uriTemplate, VARIABLE),
          specificity: fixedText.length,
          server,
        });
        this.#byFixedText.set(fixedText, (this.#byFixedText.get(fixedText) ?? new Set()).add(server));
      }
    }
  }

  findServer(server: string): ServerConfig | undefined {
    return this.#servers.get(segmentOf(server));
  }

  /** Gives one result for a URI that resolves, several if servers clash, and none if no server has it. */
  locate(uri: string): ResourceLocation[] {
    const named = this.#locateQualified(uri);
    if (named) return [named];
    const owners =
      this.#unqualified.size === 1 ? this.#unqualified : (this.#exact.get(uri) ?? this.#matching(uri));
    return [...owners].map((server) => ({ server, uri }));
  }

  /** A server's URI as callers are shown it: qualified, if the plain URI would lead anywhere else. */
  present(server: string, uri: string): string {
    const config = this.findServer(server);
    if (!config) return uri;
    if (!this.#unqualified.has(config)) return qualifyUri(server, uri);
    const leadsElsewhere = this.locate(uri).some(
      (place) => place.server.name !== server || place.uri !== uri,
    );
    return leadsElsewhere ? qualifyUri(server, uri) : uri;
  }

  /**
   * As `present`, for a URI template. Only a template with the same fixed text can clash with it, so the
   * check is a lookup, where matching each template against all would take quadratic time.
   */
  presentTemplate(server: string, template: string): string {
    const config = this.findServer(server);
    if (!config) return template;
    if (!this.#unqualified.has(config)) return qualifyUri(server, template);
    const fixedText = fixedTextOf(template);
    const owners = [...(this.#byFixedText.get(fixedText) ?? []), ...(this.#exact.get(template) ?? [])];
    const leadsElsewhere = this.#locateQualified(template) || owners.some(({ name }) => name !== server);
    return leadsElsewhere ? qualifyUri(server, template) : template;
  }

  /** Where a qualified URI leads. */
  #locateQualified(uri: string): ResourceLocation | undefined {
    const [, segment = "", original = ""] = QUALIFIED.exec(uri) ?? [];
    const server = this.#servers.get(segment);
    return server && { server, uri: original };
  }

  /** The servers with the most specific template that the URI fits. */
  #matching(uri: string): Set<ServerConfig> {
    const matches = this.#templates.filter((template) => matchesWildcard(template, uri));
    const best = matches.reduce((most, { specificity }) => Math.max(most, specificity), 0);
    return new Set(matches.filter(({ specificity }) => specificity === best).map(({ server }) => server));
  }
}

function fixedTextOf(template: string): string {
  return template.replace(VARIABLE, "");
}

function segmentOf(server: string): string {
  return encodeURIComponent(Buffer.from(server).toString());
}
