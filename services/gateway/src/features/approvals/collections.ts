import { storedJson } from "@toolyard/base";
import { Collection, type Sealer, type Store } from "@toolyard/store";
import { actsAsPerson, isAdmin, type Principal } from "../../core/identity/principal.ts";
import type { Approval } from "./approval.ts";
import { DAY_MS } from "./limits.ts";

/** In the index of viewers, this stands for those who see every approval. */
const EVERY_APPROVAL = "*";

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
      viewerAndStatus: ({ caller, nodeOwner = caller.id, status }) =>
        [EVERY_APPROVAL, caller.id, caller.credential, nodeOwner].flatMap((viewer) => [
          `${viewer} ${status}`,
          `${viewer} all`,
        ]),
    },
    expiresAt: ({ endedAt, expiresAt }) => (endedAt ?? expiresAt) + DAY_MS,
  });
}

/** The viewer under which the index has all the approvals that `maySee` allows this principal. */
export function viewerOf(principal: Principal): string {
  if (isAdmin(principal)) return EVERY_APPROVAL;
  if (!actsAsPerson(principal)) return principal.credential;
  return principal.role === "admin" ? EVERY_APPROVAL : principal.id;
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
