import { join } from "node:path";
import { type Sealer, sealerOf } from "../encryption/sealer.ts";
import { loadSecretKey } from "../encryption/secret-key.ts";
import { openSqliteStore } from "./sqlite-store.ts";

/** Opens the store in a data directory. With no `secretKey`, it uses the directory's `secret.key`. */
export function openLocalStore(
  dataDir: string,
  secretKey: string | undefined,
  onError: (error: unknown) => void,
): { store: ReturnType<typeof openSqliteStore>; sealer: Sealer } {
  return {
    store: openSqliteStore(join(dataDir, "state.db"), onError),
    sealer: sealerOf(secretKey ?? loadSecretKey(join(dataDir, "secret.key"))),
  };
}
