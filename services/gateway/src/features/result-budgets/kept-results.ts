import { hash, randomBytes } from "node:crypto";
import { Failure, type JsonObject, sizeOf } from "@toolyard/base";
import { BlobVault, type Sealer, type StorageQuota, type Store, storedSizeOf } from "@toolyard/store";
import type { Call } from "../../core/calls/call.ts";
import { sourcesOf } from "./budget.ts";

const KEEP_MS = 3_600_000;

export interface KeptResult {
  result: JsonObject;
  /** The budget that it was over, which is also the size of its pages. */
  budget: number;
  /** The tools that it came from. */
  from: Array<[server: string, tool: string]>;
}

/** Keeps results that were over a budget for an hour, sealed, for the token that made the call. */
export class KeptResults {
  readonly #vault: BlobVault;
  readonly #quota: StorageQuota;

  constructor({ store, sealer, quota }: { store: Store; sealer: Sealer; quota: StorageQuota }) {
    this.#vault = new BlobVault(store, sealer);
    this.#quota = quota;
  }

  /** Resolves with the handle. */
  async keep(call: Call, result: JsonObject, budget: number): Promise<string> {
    const names = new Set(
      sourcesOf(call).map(({ server, subject }) => JSON.stringify([server.name, subject])),
    );
    const kept: KeptResult = { result, budget, from: [...names].map((pair) => JSON.parse(pair)) };
    const handle = `r_${randomBytes(8).toString("hex")}`;
    const account = { person: call.principal.person, pool: "results" } as const;
    const charge = await this.#quota.charge(account, storedSizeOf(sizeOf(kept)), KEEP_MS);
    try {
      await this.#vault.write(keyOf(call, handle), kept, KEEP_MS);
    } catch (error) {
      await this.#quota.refund(account, [charge]);
      throw error;
    }
    return handle;
  }

  /** Someone who has since lost the tool has lost its results too. */
  async read(call: Call, handle: string): Promise<KeptResult> {
    const kept = await this.#vault.read<KeptResult>(keyOf(call, handle.trim()));
    if (kept?.from.every(([server, tool]) => call.view.allows(server, tool))) {
      call.sources = kept.from.flatMap(([name, subject]) => {
        const server = call.view.find(name)?.entry.config;
        return server ? { server, subject } : [];
      });
      return kept;
    }
    throw new Failure("not_found", "You have no result with this handle. A result is kept for an hour.");
  }
}

/** The token is part of the key, so another's handle finds nothing. */
function keyOf({ principal, view }: Call, handle: string): string {
  const owner = [principal.credential, view.route.onBehalfOf];
  return `kept-result:${hash("sha256", JSON.stringify([...owner, handle]), "base64url")}`;
}
