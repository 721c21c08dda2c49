import { ConfigError } from "@toolyard/config";
import { loadToken, type StartUpToken } from "@toolyard/http-server";
import type { Sealer, Store } from "@toolyard/store";

export interface StartUpTokens {
  admin: StartUpToken;
  /** Has the `call` scope alone, so that a misled AI client cannot add a server. */
  client: StartUpToken;
}

export async function loadTokens(
  store: Store,
  sealer: Sealer,
  supplied: { admin?: string; client?: string },
): Promise<StartUpTokens> {
  const admin = await loadToken(store, sealer, "admin", supplied.admin);
  const client = await loadToken(store, sealer, "client", supplied.client);
  if (admin.value === client.value) throw new ConfigError("The admin and client tokens must differ.");
  return { admin, client };
}
