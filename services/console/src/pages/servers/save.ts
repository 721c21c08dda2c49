import { api } from "../../api/client.ts";
import type { JsonObject } from "../../api/json.ts";

export function addServer(name: string, definition: JsonObject): Promise<unknown> {
  return api.servers.$post({ json: { name, definition } });
}
