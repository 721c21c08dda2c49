import { unescape as percentDecode } from "node:querystring";
import { expand, type JsonObject, objectOf } from "@toolyard/base";
import { formatOf } from "../model/media-types.ts";
import type { Operation, Parameter, Tool } from "../model/operation.ts";
import { checkArguments } from "./check-arguments.ts";
import { encodeBody, formOf } from "./encode-body.ts";
import { InvalidArguments } from "./invalid-arguments.ts";
import { contentOf, encode, joined, type Pair, pairsOf, queryOf } from "./styles.ts";

/** What a server's entry sends with every request. Its header names are in lower case. */
export interface Configured {
  headers: Record<string, string>;
  query: Record<string, string>;
}

export interface ApiRequest {
  method: string;
  url: URL;
  /** The entry's headers are among them. */
  headers: Record<string, string>;
  body?: Buffer;
}

type Given = Array<[Parameter, unknown]>;

/** The operation's tool, without the parameters that the entry fills in. A caller can then never set those. */
export function toolOf({ tool, parameters }: Operation, configured: Configured): Tool {
  const filled = parameters.filter((one) => isConfigured(one, configured)).map(({ argument }) => argument);
  if (filled.length === 0) return tool;
  const { properties, required = [] } = tool.inputSchema;
  const inputSchema = {
    ...tool.inputSchema,
    properties: Object.fromEntries(Object.entries(properties).filter(([name]) => !filled.includes(name))),
    required: required.filter((name) => !filled.includes(name)),
  };
  return { ...tool, inputSchema };
}

function isConfigured({ name, in: location }: Parameter, { headers, query }: Configured): boolean {
  if (location === "header") return Object.hasOwn(headers, name.toLowerCase());
  if (location === "cookie") return `; ${headers.cookie}`.replace(/; */g, ";").includes(`;${name}=`);
  return location === "query" && Object.hasOwn(query, name);
}

/** Throws `InvalidArguments`, with a message for the model, if no request can be made of the arguments. */
export function buildRequest(
  operation: Operation,
  sent: unknown,
  base: URL,
  configured: Configured,
): ApiRequest {
  const args = argumentsOf(sent);
  checkArguments(toolOf(operation, configured), args);
  const givenIn = (...locations: string[]): Given =>
    operation.parameters
      .filter((one) => locations.includes(one.in) && Object.hasOwn(args, one.argument))
      .map((one) => [one, args[one.argument]]);

  const [template = "", fixedQuery = ""] = operation.path.split("?");
  const url = new URL(base.origin);
  url.pathname = base.pathname.replace(/\/$/, "") + pathOf(template, givenIn("path"));
  url.search = [
    fill(fixedQuery, givenIn("path")),
    ...givenIn("query", "querystring").map(([one, value]) => queryPartOf(one, value, operation, configured)),
    queryOf(Object.entries(configured.query).map(([name, value]) => [encode(name), encode(value)])),
  ]
    .filter(Boolean)
    .join("&");

  const body = operation.body && "body" in args ? encodeBody(args.body, operation.body) : undefined;
  const cookies = givenIn("cookie").flatMap(([one, value]) => cookiesOf(one, value));
  const cookie = [configured.headers.cookie, ...cookies.map((pair) => pair.join("="))]
    .filter(Boolean)
    .join("; ");
  const headers = {
    accept: `${operation.accept ?? "application/json"}, */*;q=0.5`,
    ...Object.fromEntries(
      givenIn("header").map(([one, value]) => [one.name.toLowerCase(), headerOf(one, value)]),
    ),
    ...configured.headers,
    ...(cookie && { cookie }),
    ...(body && { "content-type": body.contentType }),
  };
  return { method: operation.method, url, headers, body: body?.bytes };
}

/** Models send null for an argument that they mean to leave out. */
function argumentsOf(sent: unknown): JsonObject {
  return Object.fromEntries(Object.entries(objectOf(expand(sent))).filter(([, value]) => value !== null));
}

function fill(template: string, given: Given): string {
  return template.replace(/\{([^{}]+)\}/g, (_whole, name) => {
    const found = given.find(([one]) => one.name === name);
    if (!found) throw new InvalidArguments(`${name}: It is required.`);
    const text = joined(name, found[1], found[0], encode);
    if (text === "") throw new InvalidArguments(`${found[0].argument}: It must not be empty.`);
    return text;
  });
}

function pathOf(template: string, given: Given): string {
  const segments = template.split("/").map((segment) => fill(segment, given));
  // Some servers and proxies decode a slash before they resolve the dots.
  if (segments.some((segment) => /(?:^|[/\\])\.{1,2}(?:[/\\]|$)|^\.\.;/.test(percentDecode(segment))))
    throw new InvalidArguments(
      'An argument in the path must not be "." or "..", nor hold one between slashes.',
    );
  return segments.join("/");
}

/** An object's keys become names in the query, so they must not be those of the entry or of another parameter. */
function queryPartOf(
  one: Parameter,
  value: unknown,
  { parameters }: Operation,
  { query }: Configured,
): string {
  const part =
    one.in === "query" ? queryOf(pairsOf(one.name, value, one)) : wholeQueryOf(value, one.mediaType);
  const others = parameters.filter((other) => other !== one && other.in === "query").map(({ name }) => name);
  const taken = [...new URLSearchParams(part).keys()].find(
    (name) => Object.hasOwn(query, name) || others.includes(name),
  );
  if (taken === undefined) return part;
  throw new InvalidArguments(
    `${one.argument}: It must not have the key "${taken}", which is another parameter.`,
  );
}

function wholeQueryOf(value: unknown, mediaType = "text/plain"): string {
  return formatOf(mediaType) === "form" ? formOf(value) : encode(contentOf(value, mediaType));
}

function headerOf(one: Parameter, value: unknown): string {
  const text = joined(one.name, value, one, (plain) => plain);
  if (/^[\t -~]*$/.test(text)) return text;
  throw new InvalidArguments(`${one.argument}: It is a header, so it takes only ASCII, and no line break.`);
}

/** The style `cookie` encodes nothing, so a value that would end the cookie is refused. */
function cookiesOf(one: Parameter, value: unknown): Pair[] {
  if (one.style !== "cookie") return pairsOf(one.name, value, one, encode);
  return pairsOf(one.name, value, one, (text) => {
    if (/^[ -:<-~]*$/.test(text)) return text;
    throw new InvalidArguments(`${one.argument}: It is a cookie, so it takes only ASCII, and no semicolon.`);
  });
}
