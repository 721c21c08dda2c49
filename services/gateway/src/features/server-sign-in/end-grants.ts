import type { ServerConfig, Variables } from "@toolyard/config";
import { type Grants, ProtectedResource, type SignIns, usesOAuth } from "@toolyard/oauth-client";

const HOLDERS_AT_ONCE = 50;

interface EndGrantsDeps {
  grants: Grants;
  flow: Pick<SignIns<unknown>, "signOut">;
  variables: Variables;
}

/** Removes everyone's grants for a server, and has them revoked. Resolves with how many there were of each. */
export async function endGrantsFor(
  { grants, flow, variables }: EndGrantsDeps,
  name: string,
  server: ServerConfig | undefined,
): Promise<{ removed: number; revoked: number }> {
  let resource = resourceIfKnown(server, variables);
  const total = { removed: 0, revoked: 0 };
  for await (const holders of grants.holders()) {
    for (let start = 0; start < holders.length; start += HOLDERS_AT_ONCE) {
      const batch = holders.slice(start, start + HOLDERS_AT_ONCE);
      const outcomes = await Promise.all(batch.map((holder) => flow.signOut(name, holder, resource)));
      const removed = outcomes.filter(({ hadGrant }) => hadGrant).length;
      const revoked = outcomes.filter((outcome) => outcome.revoked).length;
      // An issuer that is down would otherwise be waited for in every batch.
      if (removed > 1 && revoked === 0) resource = undefined;
      total.removed += removed;
      total.revoked += revoked;
    }
  }
  return total;
}

function resourceIfKnown(
  server: ServerConfig | undefined,
  variables: Variables,
): ProtectedResource | undefined {
  try {
    return usesOAuth(server) ? new ProtectedResource(server, variables) : undefined;
  } catch {
    // Its URL needs a variable that is no longer set. The grants are removed all the same.
    return undefined;
  }
}
