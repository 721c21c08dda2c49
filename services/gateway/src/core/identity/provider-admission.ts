import type { OidcSettings } from "@toolyard/config";
import type { ProviderRecord, RoleAndProfiles } from "./users.ts";

const EVERYONE_ELSE = "*";

type Rules = OidcSettings["groups"];

/** The role and profiles that the rules give a person, or the reason why they are not let in. */
export function admit(
  rules: Rules,
  { groups, mailbox }: ProviderRecord,
): RoleAndProfiles & { refusal?: string } {
  const refuse = (refusal: string): ReturnType<typeof admit> => ({ role: "member", profiles: [], refusal });
  const named = rules.filter(({ group }) => group !== EVERYONE_ELSE);
  const usesGroups = named.some(({ group }) => group !== undefined);
  // A group can take access away as well as give it, so unknown groups are not the same as none.
  if (!groups && usesGroups) {
    return refuse(
      "The identity provider left your groups out of the token. Either there are too many, and an admin must have it send fewer or use SCIM, or the client did not ask for the scopes in auth.oidc.scopes.",
    );
  }
  const matching = named.filter(({ group, email, domain }) => {
    if (group !== undefined) return groups?.includes(group);
    if (email !== undefined) return email.toLowerCase() === mailbox?.email;
    return domain?.toLowerCase().replace(/^@/, "") === mailbox?.domain;
  });
  const theirs = matching.length > 0 ? matching : rules.filter(({ group }) => group === EVERYONE_ELSE);
  if (theirs.length === 0 && rules.length > 0) {
    const lacks = usesGroups ? "puts you in none of the groups" : "gives you no verified email address";
    return refuse(`The identity provider ${lacks} that may use this gateway.`);
  }
  return {
    role: theirs.some(({ role }) => role === "admin") ? "admin" : "member",
    profiles: [...new Set(theirs.flatMap(({ profile }) => profile ?? []))],
  };
}
