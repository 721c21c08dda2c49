import { isObject, type JsonObject, messageOf, objectOf, stringOf, truncate } from "@toolyard/base";
import type { References } from "../description/references.ts";
import { formatOf } from "../model/media-types.ts";
import type { Api, Operation } from "../model/operation.ts";
import { convertSchemas, listOf } from "./convert-schema.ts";
import { separateNames, toolNameOf } from "./names.ts";
import { argumentSchemaOf, readBody } from "./read-body.ts";
import { readParameters } from "./read-parameters.ts";

const METHODS = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];
const SAFE_METHODS = ["GET", "HEAD", "OPTIONS", "QUERY"];
/** TRACE echoes the request, credentials included, and CONNECT opens a tunnel. */
const REFUSED_METHODS = ["TRACE", "CONNECT"];
const MAX_DESCRIPTION_LENGTH = 2000;
const MAX_LABEL_LENGTH = 200;

interface Description {
  root: JsonObject;
  /** Where it was read. Relative servers are resolved against this. */
  url: string;
  references: References;
}

/** Every operation of a description. One that cannot be used costs only itself. */
export function readOperations(description: Description): Api {
  const api: Api = { operations: [], skipped: [] };
  function attempt(label: string, read: () => void): void {
    try {
      read();
    } catch (error) {
      api.skipped.push(truncate(`${label} was left out, because ${messageOf(error)}.`, 2 * MAX_LABEL_LENGTH));
    }
  }
  for (const [path, given] of Object.entries(objectOf(description.root.paths))) {
    if (path.startsWith("x-")) continue;
    attempt(path, () => {
      const item = description.references.follow(given);
      const usual = METHODS.filter((key) => key in item).map(
        (key) => [key.toUpperCase(), item[key]] as const,
      );
      for (const [method, operation] of [...usual, ...Object.entries(objectOf(item.additionalOperations))])
        attempt(`${method} ${path}`, () =>
          api.operations.push(readOperation(method, path, item, operation, description)),
        );
    });
  }
  separateNames(api.operations);
  return api;
}

function readOperation(
  method: string,
  fullPath: string,
  item: JsonObject,
  operation: unknown,
  { root, url, references }: Description,
): Operation {
  if (!isObject(operation)) throw new Error("it is not an object");
  if (REFUSED_METHODS.includes(method.toUpperCase()) || !/^[\w-]+$/.test(method))
    throw new Error("that method is never sent");
  // Descriptions add a fragment to tell apart operations that share a path.
  const path = fullPath.replace(/#.*/s, "").replace(/^\/?/, "/");
  if (/(?:^|[/\\])(?:\.|%2e){1,2}(?:[/\\?]|$)/i.test(path)) throw new Error("its path has a . or .. segment");
  const body = readBody(operation.requestBody, references);
  const parameters = readParameters(
    path,
    [item.parameters, operation.parameters],
    references,
    body !== undefined,
  );
  const schemas = convertSchemas([body?.schema, ...parameters.map(({ schema }) => schema)], references);
  const properties = parameters.map(({ parameter }, index) => [parameter.argument, schemas[index + 1]]);
  const required = parameters
    .filter(({ isRequired }) => isRequired)
    .map(({ parameter }) => parameter.argument);
  if (body) properties.push(["body", argumentSchemaOf(body.body, objectOf(schemas[0]))]);
  if (body?.isRequired) required.push("body");

  const summary = truncate(stringOf(operation.summary ?? item.summary).trim(), MAX_LABEL_LENGTH);
  const details = truncate(stringOf(operation.description).trim(), MAX_DESCRIPTION_LENGTH);
  const tags = listOf(operation.tags).filter((tag) => typeof tag === "string");
  // With the method and the path in it, a pinned definition changes when they do.
  const lines = [operation.deprecated === true && "Deprecated.", summary, details, `${method} ${path}`];
  return {
    tool: {
      name: toolNameOf(stringOf(operation.operationId), method, fullPath),
      ...(summary && { title: summary }),
      description: [...new Set(lines)].filter(Boolean).join("\n\n"),
      inputSchema: {
        type: "object",
        properties: Object.fromEntries(properties),
        ...(required.length > 0 && { required }),
      },
      annotations: annotationsOf(method),
      ...(tags.length > 0 && { _meta: { "toolyard/tags": tags } }),
    },
    method,
    path,
    server: serverOf([operation, item, root], url),
    parameters: parameters.map(({ parameter }) => parameter),
    body: body?.body,
    accept: replyTypeOf(operation.responses, references),
  };
}

/** A POST may do anything, so it keeps the protocol's cautious defaults. */
function annotationsOf(method: string): JsonObject {
  if (SAFE_METHODS.includes(method))
    return { readOnlyHint: true, destructiveHint: false, idempotentHint: true };
  const isIdempotent = method === "PUT" || method === "DELETE";
  return {
    readOnlyHint: false,
    ...((isIdempotent || method === "PATCH") && { destructiveHint: true }),
    idempotentHint: isIdempotent,
  };
}

/** The first server of the nearest level that lists any, or that server's HTTPS twin. */
function serverOf(levels: JsonObject[], base: string): string | undefined {
  const servers = levels.map((level) => listOf(level.servers)).find((list) => list.length > 0) ?? [
    { url: "/" },
  ];
  const addresses = servers.flatMap((server) => {
    const { url, variables } = objectOf(server);
    const filled = stringOf(url).replace(/\{([^{}]+)\}/g, (whole, name) =>
      String(objectOf(objectOf(variables)[name]).default ?? whole),
    );
    const address = filled.includes("{") ? null : URL.parse(filled, base);
    return address && /^https?:$/.test(address.protocol) ? [address.origin + address.pathname] : [];
  });
  return addresses.find((address) => address === addresses[0]?.replace(/^http:/, "https:")) ?? addresses[0];
}

function replyTypeOf(responses: unknown, references: References): string | undefined {
  const successes = Object.entries(objectOf(responses)).filter(([status]) => status.startsWith("2"));
  try {
    const types = successes.flatMap(([, response]) =>
      Object.keys(objectOf(references.follow(response).content)),
    );
    const sendable = types.filter((type) => /^[\w.+-]+\/[\w.+-]+(?:;[ -~]*)?$/.test(type));
    return sendable.find((type) => formatOf(type) === "json") ?? sendable[0];
  } catch {
    // A call can be made without knowing what its reply will be.
    return undefined;
  }
}
