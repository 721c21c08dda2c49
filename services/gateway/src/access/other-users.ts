import { OPERATOR } from "./identities.ts";
import type { Team } from "./team.ts";

/** Whether anyone but the holder of the start-up tokens can call this gateway's servers. */
export async function hasOtherUsers({ provider, users, tokens }: Team): Promise<boolean> {
  if (provider || (await users.all()).length > 0) return true;
  return (await tokens.all()).some(({ owner }) => owner !== OPERATOR);
}
