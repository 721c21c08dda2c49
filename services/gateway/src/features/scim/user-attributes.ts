import { objectOf } from "@toolyard/base";
import { z } from "zod";
import { loginOf, type User } from "../../core/identity/users.ts";
import { type Operation, Text, validate } from "./protocol.ts";

/** Entra sends "True" and "False" as strings. */
const Flag = z.union([z.boolean(), z.stringbool({ truthy: ["true"], falsy: ["false"] })]);
const OptionalText = Text.nullish().transform((text) => text ?? undefined);
const Name = z.object({
  formatted: OptionalText,
  givenName: OptionalText,
  middleName: OptionalText,
  familyName: OptionalText,
});
const Email = z.object({ value: Text, type: OptionalText, primary: Flag.optional() });

/** The attributes that are kept. Others, such as Okta's `password`, are dropped. A bad name or address never stops a deactivation. */
export const UserAttributes = z.object({
  userName: Text.min(1),
  externalId: OptionalText,
  active: Flag.optional(),
  displayName: OptionalText.catch(undefined),
  name: Name.optional().catch(undefined),
  emails: z.array(Email).max(10).optional().catch(undefined),
});

export type UserAttributes = z.infer<typeof UserAttributes>;

export function attributesOf(user: User): UserAttributes {
  const externalId = user.provider?.identity?.subject;
  return validate(UserAttributes, {
    externalId,
    ...user.scim,
    userName: loginOf(user).slice(0, 512),
    active: !user.isDeactivated,
  });
}

export function patched(before: UserAttributes, operations: Operation[]): UserAttributes {
  const after: Record<string, unknown> = { ...before };
  for (const { op, path, value: given } of operations) {
    const value = op === "remove" ? undefined : given;
    const [, head = "", emailType, part = ""] =
      /^(\w+)(?:\[type eq "(\w+)"\])?(?:\.(\w+))?$/i.exec(path) ?? [];
    const key = keyLike(head, UserAttributes.shape);
    const namePart = key === "name" && keyLike(part, Name.shape);
    if (key && !emailType && !part) after[key] = value;
    else if (namePart) after.name = { ...objectOf(after.name), [namePart]: value };
    else if (key === "emails" && emailType && ["", "value"].includes(part)) {
      const emails = [after.emails ?? []].flat().map(objectOf);
      const old = emails.find(({ type }) => type === emailType);
      const replacement =
        value === undefined ? [] : [{ ...old, type: emailType, ...(part ? { value } : objectOf(value)) }];
      after.emails = [...emails.filter((email) => email !== old), ...replacement];
    }
  }
  return validate(UserAttributes, after);
}

/** The names of attributes are not case-sensitive. */
function keyLike(name: string, shape: object): string | undefined {
  return Object.keys(shape).find((key) => key.toLowerCase() === name.toLowerCase());
}
