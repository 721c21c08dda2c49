import { storedJson } from "@toolyard/base";
import { Collection, type Sealer, type Store } from "@toolyard/store";
import { actsAsPerson, isAdmin, ownProfileNames, type Principal } from "../../core/identity/principal.ts";
import type { Approval, Decidable } from "./approval.ts";
import { DAY_MS } from "./limits.ts";

/** In the index of viewers, this stands for those who see every approval. */
export const EVERY_APPROVAL = "*";

/** Marks that a caller or a job still waits. If a caller's gateway dies, this expires and the approval is withdrawn. */
interface Wait {
  id: string;
  caller: string;
  expiresAt: number;
}

export function approvalsIn(store: Store, sealer: Sealer): Collection<Approval, "viewerAndStatus"> {
  return new Collection<Approval, "viewerAndStatus">(store, {
    name: "approvals",
    sealWith: sealer,
    format: storedJson,
    idOf: ({ id }) => id,
    timeOf: ({ createdAt }) => createdAt,
    indexes: {
      viewerAndStatus: (approval) =>
        viewersOf(approval).flatMap((viewer) => [`${viewer} ${approval.status}`, `${viewer} all`]),
    },
    expiresAt: ({ endedAt, expiresAt }) => (endedAt ?? expiresAt) + DAY_MS,
  });
}

/** The values under which an index holds an approval, for everyone who may see it. */
export function viewersOf({ caller, nodeOwner = caller.id, approvers }: Decidable): string[] {
  const { users = [], profiles = [] } = approvers ?? {};
  return [EVERY_APPROVAL, caller.id, caller.credential, nodeOwner, ...approverKeys(users, profiles)];
}

/** The values under which an index holds all the approvals that `maySee` allows this principal. */
export function viewerKeysOf(principal: Principal): string[] {
  if (isAdmin(principal)) return [EVERY_APPROVAL];
  if (!actsAsPerson(principal)) return [principal.credential];
  if (principal.role === "admin") return [EVERY_APPROVAL];
  return [principal.id, ...approverKeys([principal.name], ownProfileNames(principal))];
}

function approverKeys(users: string[], profiles: string[]): string[] {
  return [...users.map((name) => `named:${name}`), ...profiles.map((name) => `profile:${name}`)];
}

export function waitsIn(store: Store): Collection<Wait, "all" | "caller"> {
  return new Collection<Wait, "all" | "caller">(store, {
    name: "approval-waits",
    idOf: ({ id }) => id,
    timeOf: () => 0,
    indexes: { all: () => "", caller: ({ caller }) => caller },
    expiresAt: ({ expiresAt }) => expiresAt,
  });
}
