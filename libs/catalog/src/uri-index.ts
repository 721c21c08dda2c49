import type { ServerConfig } from "@toolyard/config";
import { linksIn } from "./links.ts";
import type { Listing } from "./listing.ts";

/** Hosts know an app's resource by its scheme, so that one is kept. */
const QUALIFIED = /^(?:toolyard:\/|ui:\/\/toolyard)\/([^/]+)\/(.*)$/s;
const VARIABLE = /\{[^{}]*\}/g;

/** A resource under its server's own URI. */
export interface Located {
  server: ServerConfig;
  uri: string;
}

/** The fixed parts of a URI template. A template with no variable has no `last`. */
interface Pattern {
  first: string;
  middle: string[];
  last: string | undefined;
  weight: number;
  server: ServerConfig;
}

/** A URI that names its server. It is a plain prefix, so it works on templates too. */
export function qualifyUri(server: string, uri: string): string {
  const base = uri.startsWith("ui://") ? "ui://toolyard" : "toolyard:/";
  return `${base}/${segmentOf(server)}/${uri}`;
}

/** Which server a resource URI belongs to, among several. */
export class UriIndex {
  /** The servers that have resources at all, by the segment that names them in a qualified URI. */
  readonly #servers = new Map<string, ServerConfig>();
  readonly #exact = new Map<string, Set<ServerConfig>>();
  readonly #templates: Pattern[] = [];
  /** The servers that have a template, by its fixed text. */
  readonly #shapes = new Map<string, Set<ServerConfig>>();

  /** Those whose URIs can be asked for as they are. */
  readonly #claimants = new Set<ServerConfig>();

  /** Among several, a node's URIs are always qualified, or a member could claim another server's. */
  constructor(listings: Listing[], isMerged = true) {
    for (const { server, capabilities, tools, resources, resourceTemplates } of listings) {
      if (!capabilities.resources) continue;
      this.#servers.set(segmentOf(server.name), server);
      if (isMerged && server.node) continue;
      this.#claimants.add(server);
      for (const uri of [...resources.map((resource) => resource.uri), ...tools.flatMap(linksIn)]) {
        this.#exact.set(uri, (this.#exact.get(uri) ?? new Set()).add(server));
      }
      for (const { uriTemplate } of resourceTemplates) {
        const [first = "", ...middle] = uriTemplate.split(VARIABLE);
        const last = middle.pop();
        const shape = shapeOf(uriTemplate);
        this.#templates.push({ first, middle, last, weight: shape.length, server });
        this.#shapes.set(shape, (this.#shapes.get(shape) ?? new Set()).add(server));
      }
    }
  }

  serves(server: string): ServerConfig | undefined {
    return this.#servers.get(segmentOf(server));
  }

  /** One place for a URI that resolves, several where servers clash, and none if nobody claims it. */
  locate(uri: string): Located[] {
    const named = this.#named(uri);
    if (named) return [named];
    const claimants =
      this.#claimants.size === 1 ? this.#claimants : (this.#exact.get(uri) ?? this.#matching(uri));
    return [...claimants].map((server) => ({ server, uri }));
  }

  /** A server's URI, as callers must spell it for it to lead back there. */
  present(server: string, uri: string): string {
    const config = this.serves(server);
    if (!config) return uri;
    if (!this.#claimants.has(config)) return qualifyUri(server, uri);
    const leadsElsewhere = this.locate(uri).some(
      (place) => place.server.name !== server || place.uri !== uri,
    );
    return leadsElsewhere ? qualifyUri(server, uri) : uri;
  }

  /**
   * The same for a URI template. The template with the most fixed text wins a URI, so a rival is one
   * with the same fixed text. That is a lookup, where matching each against all would be quadratic.
   */
  presentTemplate(server: string, template: string): string {
    const config = this.serves(server);
    if (!config) return template;
    if (!this.#claimants.has(config)) return qualifyUri(server, template);
    const shape = shapeOf(template);
    const claimants = [...(this.#shapes.get(shape) ?? []), ...(this.#exact.get(template) ?? [])];
    const leadsElsewhere = this.#named(template) || claimants.some(({ name }) => name !== server);
    return leadsElsewhere ? qualifyUri(server, template) : template;
  }

  /** Where a qualified URI leads. */
  #named(uri: string): Located | undefined {
    const [, segment = "", original = ""] = QUALIFIED.exec(uri) ?? [];
    const server = this.#servers.get(segment);
    return server && { server, uri: original };
  }

  /** The servers with the most specific template that the URI fits. */
  #matching(uri: string): Set<ServerConfig> {
    const fitting = this.#templates.filter((pattern) => fits(uri, pattern));
    const heaviest = fitting.reduce((most, { weight }) => Math.max(most, weight), 0);
    return new Set(fitting.filter(({ weight }) => weight === heaviest).map(({ server }) => server));
  }
}

function shapeOf(template: string): string {
  return template.replace(VARIABLE, "");
}

function segmentOf(server: string): string {
  return encodeURIComponent(Buffer.from(server).toString());
}

/** Whether the URI holds a template's fixed parts in order. Unlike a server's regex, this takes linear time. */
function fits(uri: string, { first, middle, last }: Pattern): boolean {
  if (last === undefined) return uri === first;
  if (!uri.startsWith(first)) return false;
  let at = first.length;
  for (const literal of middle) {
    at = uri.indexOf(literal, at);
    if (at === -1) return false;
    at += literal.length;
  }
  return uri.endsWith(last) && uri.length - last.length >= at;
}
