import { Failure } from "@toolyard/base";
import type { Authenticator } from "../../core/identity/authenticator.ts";
import type { Node } from "../../core/servers/state/node.ts";

/** Rejects while a node's owner is shut out. The error is not final, so the node keeps dialling until they are back. */
export type OwnerCheck = (node: Node) => Promise<void>;

export function createOwnerCheck(authenticator: Authenticator): OwnerCheck {
  return async ({ id, owner }) => {
    if (await authenticator.isShutOut(owner.person))
      throw new Failure(
        "unavailable",
        `Node "${id}" cannot be used while its owner, ${owner.name}, has no access.`,
      );
  };
}
