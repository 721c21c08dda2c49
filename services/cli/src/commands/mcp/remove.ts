import { type ClientFlags, nameParam, withApi } from "../../client/api-client.ts";
import { print } from "../../output/print.ts";

export async function remove(name: string, flags: ClientFlags): Promise<void> {
  await withApi(flags, (api) => api.servers[":name"].$delete(nameParam(name)));
  print(`Removed "${name}".`);
}
