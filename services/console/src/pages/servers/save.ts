import { api, named } from "../../api.ts";
import type { JsonObject } from "../../json.ts";

export function add(name: string, definition: JsonObject): Promise<unknown> {
  return api.servers.$post({ json: { name, definition } });
}

export function save(name: string, definition: JsonObject): Promise<unknown> {
  return api.servers[":name"].$put({ ...named(name), json: { definition } });
}
