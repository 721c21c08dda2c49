import { Failure, type JsonObject } from "@toolyard/base";
import type { Context } from "hono";
import { type Filter, parse } from "scim2-parse-filter";
import { z } from "zod";
import type { AppEnv } from "../../inbound/http/context.ts";
import type { Problem } from "../../inbound/http/problems.ts";

export const SCIM_PATH = "/scim/v2";
export const CORE_SCHEMA = "urn:ietf:params:scim:schemas:core:2.0";
export const MAX_RESULTS = 200;
const MESSAGES = "urn:ietf:params:scim:api:messages:2.0";

export const Text = z.string().max(512);

const Patch = z.object({
  Operations: z
    .array(
      z.object({
        // Entra writes these with a capital.
        op: z
          .string()
          .toLowerCase()
          .pipe(z.enum(["add", "replace", "remove"])),
        path: Text.nullish(),
        value: z.unknown().optional(),
      }),
    )
    .max(10_000),
});

export interface Operation {
  op: "add" | "replace" | "remove";
  path: string;
  value?: unknown;
}

export function reply(body: JsonObject, status = 200, headers = {}): Response {
  return Response.json(body, { status, headers: { ...headers, "content-type": "application/scim+json" } });
}

export function errorReply({ status, detail }: Problem): Response {
  const invalid = detail.startsWith("filter:") ? "invalidFilter" : "invalidValue";
  const scimType = { 400: invalid, 409: "uniqueness" }[status];
  return reply({ schemas: [`${MESSAGES}:Error`], status: String(status), scimType, detail }, status);
}

export function listReply(
  resources: JsonObject[],
  totalResults = resources.length,
  startIndex = 1,
): Response {
  const page = { totalResults, startIndex, itemsPerPage: resources.length, Resources: resources };
  return reply({ schemas: [`${MESSAGES}:ListResponse`], ...page });
}

/** Answers with the part of a list that `startIndex` and `count` ask for. */
export async function pageReply<Item>(
  c: Context<AppEnv>,
  { items, total }: { items: AsyncIterable<Item> | Item[]; total: number },
  show: (item: Item) => JsonObject | Promise<JsonObject>,
): Promise<Response> {
  const number = z.coerce.number().int();
  const query = validate(
    z.object({ startIndex: number.default(1), count: number.default(100) }),
    c.req.query(),
  );
  const [first, count] = [Math.max(1, query.startIndex), Math.min(query.count, MAX_RESULTS)];
  const resources: JsonObject[] = [];
  let index = 0;
  for await (const item of items) {
    if (resources.length >= count) break;
    if (++index >= first) resources.push(await show(item));
  }
  return listReply(resources, total, first);
}

export function metaOf(
  c: Context<AppEnv>,
  resourceType: string,
  { id, createdAt }: { id: string; createdAt: number },
) {
  const location = `${c.var.baseUrl ?? ""}${SCIM_PATH}/${resourceType}s/${id}`;
  return { resourceType, created: new Date(createdAt).toISOString(), location };
}

export function validate<Value>(schema: z.ZodType<Value>, input: unknown): Value {
  const { success, data, error } = schema.safeParse(input);
  if (success) return data;
  const issues = error.issues
    .slice(0, 5)
    .map(({ path, message }) => `${path.join(".") || "The body"}: ${message}`);
  throw new Failure("invalid", issues.join("; "));
}

export function bodyOf(c: Context<AppEnv>): Promise<unknown> {
  const notJson = new Failure("invalid", 'Send JSON, as "Content-Type: application/scim+json".');
  // A body is read, within its limits, only if it has a type.
  if (!c.req.header("content-type")) throw notJson;
  return c.req.json().catch(() => Promise.reject(notJson));
}

/** A PATCH request's operations. One that has no path, as Okta sends, becomes one for each of its attributes. */
export async function operationsOf(c: Context<AppEnv>): Promise<Operation[]> {
  return validate(Patch, await bodyOf(c)).Operations.flatMap(({ op, path, value }) => {
    const changes = path ? { [path]: value } : validate(z.record(z.string(), z.unknown()), value);
    return Object.entries(changes).map(([key, inner]) => ({ op, path: withoutSchema(key), value: inner }));
  });
}

/** The values that a filter asks for, by attribute in lower case. Okta and Entra use only `eq` and `and`. */
export function equalitiesIn(text: string, attributes: string[]): Map<string, string> {
  const unsupported = new Failure(
    "invalid",
    `filter: only "eq" and "and" are supported, on ${attributes.join(", ")}.`,
  );
  function collect(filter: Filter, prefix = ""): Array<[string, string]> {
    if (filter.op === "and") return filter.filters.flatMap((inner) => collect(inner, prefix));
    if (filter.op === "[]") return collect(filter.valFilter, `${filter.attrPath}.`);
    if (filter.op !== "eq") throw unsupported;
    const name = withoutSchema(prefix + filter.attrPath).toLowerCase();
    if (!attributes.some((known) => known.toLowerCase() === name)) throw unsupported;
    return [[name, String(filter.compValue)]];
  }
  try {
    return new Map(collect(parse(validate(Text, text))));
  } catch {
    throw unsupported;
  }
}

function withoutSchema(path: string): string {
  return path.replace(/^urn:ietf:params:scim:schemas:core:2\.0:\w+:/i, "");
}
