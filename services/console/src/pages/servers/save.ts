import type { ServerStatus } from "@toolyard/gateway";
import { api, atVersion, nameParam } from "../../api/client.ts";
import type { JsonObject } from "../../api/json.ts";

export function addServer(name: string, definition: JsonObject): Promise<unknown> {
  return api.servers.$post({ json: { name, definition } });
}

export function saveServer({ name, version }: ServerStatus, definition: JsonObject): Promise<unknown> {
  return api.servers[":name"].$put({ ...nameParam(name), json: { definition } }, atVersion(version));
}
