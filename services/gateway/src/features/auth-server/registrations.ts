import { hash } from "node:crypto";
import { Collection, type Sealer, type Store, UNCHANGED } from "@toolyard/store";
import type { AdapterPayload } from "oidc-provider";
import { dropOldest } from "./anonymous-limits.ts";

const DAY_MS = 86_400_000;
const MAX_UNUSED = 2000;
const UNUSED_MS = DAY_MS;
/** Clients keep their registration long after their tokens have expired. */
export const USED_REGISTRATION_MS = 400 * DAY_MS;

/** A client that has registered itself, or the last copy of a metadata document that someone consented to. */
interface Registration {
  id: string;
  metadata: AdapterPayload;
  createdAt: number;
  /** When someone last consented to the client, or it last got a token, to the day. */
  usedAt?: number;
}

export type Registrations = ReturnType<typeof createRegistrations>;

export function createRegistrations(store: Store, sealer: Sealer) {
  const stored = new Collection<Registration, "unused">(store, {
    name: "oauth-clients",
    sealWith: sealer,
    idOf: ({ id }) => id,
    timeOf: ({ createdAt }) => createdAt,
    indexes: { unused: ({ usedAt }) => (usedAt === undefined ? "" : []) },
    expiresAt: ({ createdAt, usedAt }) =>
      usedAt === undefined ? createdAt + UNUSED_MS : usedAt + USED_REGISTRATION_MS,
  });

  async function add(clientId: string, metadata: AdapterPayload): Promise<void> {
    await stored.add({ id: idOf(clientId), metadata, createdAt: Date.now() });
    await dropOldest(stored, "unused", MAX_UNUSED);
  }

  /** Keeps the client that someone has consented to. */
  function keep(clientId: string, metadata: AdapterPayload): Promise<void> {
    return stored.put({ id: idOf(clientId), metadata, createdAt: Date.now(), usedAt: Date.now() });
  }

  /** Brings the copy of a metadata document up to date, if there is one. */
  async function update(clientId: string, metadata: AdapterPayload): Promise<void> {
    await stored.change(idOf(clientId), (current) =>
      current && JSON.stringify(current.metadata) !== JSON.stringify(metadata)
        ? { ...current, metadata }
        : UNCHANGED,
    );
  }

  async function markUsed(clientId: string): Promise<void> {
    await stored.change(idOf(clientId), (current) =>
      current && Date.now() - (current.usedAt ?? 0) > DAY_MS ? { ...current, usedAt: Date.now() } : UNCHANGED,
    );
  }

  return {
    add,
    keep,
    update,
    markUsed,
    forget: (clientId: string) => stored.delete(idOf(clientId)),
    find: (clientId: string) => stored.get(idOf(clientId)),
  };
}

/** A client's id may be a long URL. */
function idOf(clientId: string): string {
  return hash("sha256", clientId, "hex");
}
