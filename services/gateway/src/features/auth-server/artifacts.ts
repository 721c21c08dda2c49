import { hash } from "node:crypto";
import { Collection, type Store, UNCHANGED } from "@toolyard/store";
import type { AdapterPayload } from "oidc-provider";
import { dropOldest } from "./anonymous-limits.ts";

const MAX_DEVICE_CODES = 2000;
/** An expired device code is remembered for this long, so that its client is told that it has expired. */
const EXPIRED_DEVICE_CODE_MS = 5 * 60_000;

/** A code or a token that has been issued. Only a digest of its value is stored. */
export interface Artifact {
  id: string;
  payload: AdapterPayload;
  createdAt: number;
  expiresAt: number;
  consumedAt?: number;
}

export type Artifacts = ReturnType<typeof createArtifacts>;

export function artifactIdOf(kind: string, value: string): string {
  return `${kind}-${hash("sha256", value, "hex")}`;
}

export function createArtifacts(store: Store) {
  const stored = new Collection<Artifact, "deviceCodes" | "userCode">(store, {
    name: "oauth-artifacts",
    idOf: ({ id }) => id,
    timeOf: ({ createdAt }) => createdAt,
    indexes: {
      deviceCodes: (artifact) => (isUndecided(artifact) ? "" : []),
      userCode: (artifact) => (isUndecided(artifact) && artifact.payload.userCode) || [],
    },
    expiresAt: ({ expiresAt, payload }) => expiresAt + (payload.userCode ? EXPIRED_DEVICE_CODE_MS : 0),
  });

  async function add(id: string, payload: AdapterPayload, lifeSeconds: number): Promise<void> {
    const createdAt = Date.now();
    await stored.add({ id, payload, createdAt, expiresAt: createdAt + lifeSeconds * 1000 });
    if (payload.userCode) await dropOldest(stored, "deviceCodes", MAX_DEVICE_CODES);
  }

  /** Marks the artifact as used, which it stays until it expires. Of several callers at once, only one is told that it was the first. */
  async function consume(id: string): Promise<boolean> {
    let isFirst = false;
    await stored.change(id, (current) => {
      isFirst = current !== undefined && current.consumedAt === undefined;
      return current && isFirst ? { ...current, consumedAt: Date.now() } : UNCHANGED;
    });
    return isFirst;
  }

  /** Finds the device code that waits for a decision, by the code that its device shows. */
  async function findDeviceCode(typed: string): Promise<Artifact | undefined> {
    const [found] = await stored.all("userCode", typed.toUpperCase().replace(/[^A-Z]/g, ""));
    return found && found.expiresAt > Date.now() ? found : undefined;
  }

  /** Resolves to false if the device code has gone, or has been decided by someone else. */
  async function decideDeviceCode(id: string, decision: AdapterPayload): Promise<boolean> {
    let isDecided = false;
    await stored.change(id, (current) => {
      isDecided = current !== undefined && isUndecided(current);
      return current && isDecided ? { ...current, payload: { ...current.payload, ...decision } } : UNCHANGED;
    });
    return isDecided;
  }

  return {
    add,
    consume,
    findDeviceCode,
    decideDeviceCode,
    get: (id: string) => stored.get(id),
    delete: (id: string) => stored.delete(id),
  };
}

function isUndecided({ payload }: Artifact): boolean {
  return payload.userCode !== undefined && !payload.accountId && !payload.error;
}
