import { Failure, isObject, type JsonObject, methodNotFound, objectOf } from "@toolyard/base";
import { type Catalog, type CatalogEntry, type Named, suggest, type Tool } from "@toolyard/catalog";
import type { ServerConfig } from "@toolyard/config";
import { requireScope } from "../access/principal.ts";
import type { Parts } from "../parts.ts";
import type { View } from "../servers/view.ts";
import type { Request } from "./pipeline.ts";

/** Where a request goes, with its params under the server's own names. */
export interface Target {
  server: ServerConfig;
  params: JsonObject;
  /** The original name of the tool or prompt, or the resource's URI. */
  subject: string;
  tool?: Tool;
}

/** Finds the target by lookup in the caller's catalog. What is not in there does not exist for them. */
export async function resolve({ links }: Parts, request: Request): Promise<Target> {
  const { method, params, view, principal, caller } = request;
  requireScope(principal, "call");
  switch (method) {
    case "tools/call": {
      if (params.arguments != null && !isObject(params.arguments)) {
        throw new Failure("invalid", "A tool's arguments must be a JSON object.");
      }
      const { server, definition } = await findTool(view, params.name, caller.signal);
      return {
        server,
        params: { ...params, name: definition.name },
        subject: definition.name,
        tool: definition,
      };
    }
    case "prompts/get": {
      const { server, definition } = await findPrompt(view, params.name, caller.signal);
      return { server, params: { ...params, name: definition.name }, subject: definition.name };
    }
    case "resources/read": {
      const { server, uri } = await links.locate(principal, view, params.uri, caller.signal);
      return { server, params: { ...params, uri }, subject: uri };
    }
    case "completion/complete": {
      const ref = objectOf(params.ref);
      if (ref.type === "ref/prompt") {
        const { server, definition } = await findPrompt(view, ref.name, caller.signal);
        return {
          server,
          params: { ...params, ref: { ...ref, name: definition.name } },
          subject: definition.name,
        };
      }
      const { server, uri } = await links.locate(principal, view, ref.uri, caller.signal);
      return { server, params: { ...params, ref: { ...ref, uri } }, subject: uri };
    }
    case "resources/list": {
      const server = view.only !== undefined && view.catalog.uris.serves(view.only);
      if (server) return { server, params, subject: "" };
      throw methodNotFound(method);
    }
    default:
      throw methodNotFound(method);
  }
}

export function findTool(view: View, name: unknown, signal: AbortSignal): Promise<CatalogEntry<Tool>> {
  return findNamed(view, "tool", name, (catalog) => catalog.tools, signal);
}

function findPrompt(view: View, name: unknown, signal: AbortSignal): Promise<CatalogEntry<Named>> {
  return findNamed(view, "prompt", name, (catalog) => catalog.prompts, signal);
}

async function findNamed<Definition extends Named>(
  view: View,
  noun: string,
  name: unknown,
  pick: (catalog: Catalog) => ReadonlyMap<string, CatalogEntry<Definition>>,
  signal: AbortSignal,
): Promise<CatalogEntry<Definition>> {
  if (typeof name !== "string") throw new Failure("invalid", `The request names no ${noun}.`);
  const entry =
    pick(view.catalog).get(name) ?? (await view.lookUp(name, (catalog) => pick(catalog).get(name), signal));
  if (entry) return entry;
  if (noun === "tool") view.checkNotHeld(name);
  throw new Failure(
    "not_found",
    `Unknown ${noun} "${name.slice(0, 200)}".${suggest(name, pick(view.catalog).keys())}`,
  );
}
