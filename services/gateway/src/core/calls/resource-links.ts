import { hash } from "node:crypto";
import { Failure, type JsonObject, RpcError } from "@toolyard/base";
import { type Catalog, linksIn, qualifyUri, type ResourceLocation, renameLinks } from "@toolyard/catalog";
import { ErrorCode } from "@toolyard/mcp";
import { type StorageQuota, type Store, update } from "@toolyard/store";
import type { Principal } from "../identity/principal.ts";
import type { View } from "../servers/views/view.ts";
import { type Call, targetOf } from "./call.ts";

const REMEMBERED_MS = 24 * 60 * 60_000;
/** Further links in one result get their server's name in the URI, which needs no stored entry. */
const MAX_REMEMBERED = 100;
/** About what one remembered link takes in the store. */
const LINK_BYTES = 200;

/**
 * Makes resource URIs lead back to the server that gave them. A URI that no server lists is left as it is,
 * so the store remembers for each principal which server gave it.
 */
export class ResourceLinks {
  readonly #store: Store;
  readonly #quota: StorageQuota;

  constructor(store: Store, quota: StorageQuota) {
    this.#quota = quota;
    this.#store = store;
  }

  async locate({ principal, view, caller: { signal } }: Call, uri: unknown): Promise<ResourceLocation> {
    if (typeof uri !== "string") throw new Failure("invalid", "The request names no resource.");
    const claimed = (catalog: Catalog): ResourceLocation[] | undefined => {
      const matches = catalog.uris.locate(uri);
      return matches.length > 0 ? matches : undefined;
    };
    const matches =
      claimed(await view.currentCatalog()) ??
      (await this.#recall(principal, view, uri)) ??
      (await view.lookUp(undefined, claimed, signal));
    const [match, other] = matches ?? [];
    if (!match)
      throw new RpcError({ code: ErrorCode.resourceNotFound, message: "Resource not found", data: { uri } });
    if (!other) return match;
    const choices = matches?.map(({ server }) => qualifyUri(server.name, uri)).join(", ");
    throw new Failure("invalid", `Several servers have this resource. Ask for one of: ${choices}`);
  }

  async rewrite(view: View, call: Call, result: JsonObject): Promise<JsonObject> {
    const { principal, method, params } = call;
    const target = targetOf(call);
    const links = view.onlyServer === undefined ? new Set(linksIn(result)) : undefined;
    if (!links?.size) return result;
    const { uris } = view.catalog;
    const server = target.server.name;
    const renamed = new Map<string, string>();
    // A client that asked for a resource expects to find it under the URI that it used.
    if (method === "resources/read") renamed.set(target.subject, String(params.uri));
    let remembered = 0;
    for (const uri of links) {
      if (renamed.has(uri)) continue;
      const isUnclaimed = !target.server.node && uris.findServer(server) && uris.locate(uri).length === 0;
      const isRemembered =
        isUnclaimed && remembered++ < MAX_REMEMBERED && (await this.#remember(principal, uri, server));
      renamed.set(uri, isUnclaimed && !isRemembered ? qualifyUri(server, uri) : uris.present(server, uri));
    }
    return renameLinks(result, (uri) => renamed.get(uri) ?? uri);
  }

  /** Resolves to false if the URI is already remembered as another server's. */
  async #remember(principal: Principal, uri: string, server: string): Promise<boolean> {
    const key = keyOf(principal, uri);
    try {
      if ((await this.#store.get(key)) === undefined)
        await this.#quota.charge({ person: principal.person, pool: "links" }, LINK_BYTES, REMEMBERED_MS);
      return (await update(this.#store, key, (current) => current ?? server, REMEMBERED_MS)) === server;
    } catch {
      // The call has run, so its result must not be lost to a store that is full or failing.
      return false;
    }
  }

  async #recall(principal: Principal, view: View, uri: string): Promise<ResourceLocation[] | undefined> {
    const name = await this.#store.get(keyOf(principal, uri));
    const server = name !== undefined && view.catalog.uris.findServer(name);
    return server ? [{ server, uri }] : undefined;
  }
}

function keyOf(principal: Principal, uri: string): string {
  return `link:${principal.id}:${hash("sha256", uri, "base64url")}`;
}
