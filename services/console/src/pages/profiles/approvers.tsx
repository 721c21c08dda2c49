import { Checkbox, Fieldset, SimpleGrid, TagsInput } from "@mantine/core";
import type { ReactNode } from "react";
import { type Profile, useProfileNames } from "../../api/queries.ts";

export type Approvers = Profile["approvers"];

export function describeApprovers(approvers: Approvers): string[] {
  const { users = [], profiles = [], self } = approvers ?? {};
  return [...users, ...profiles.map((name) => `anyone with ${name}`), ...(self ? ["the caller"] : [])];
}

export function ApproverChoice(props: {
  approvers: Approvers;
  onChange(approvers: Approvers): void;
}): ReactNode {
  const { approvers = { users: [], profiles: [], self: false }, onChange } = props;
  return (
    <Fieldset legend="Who decides its approvals, besides the admins">
      <SimpleGrid cols={{ base: 1, sm: 2 }}>
        <TagsInput
          label="These people"
          value={approvers.users}
          onChange={(users) => onChange({ ...approvers, users })}
        />
        <TagsInput
          label="Anyone with these profiles"
          data={useProfileNames()}
          value={approvers.profiles}
          onChange={(profiles) => onChange({ ...approvers, profiles })}
        />
        <Checkbox
          label="Callers may approve their own calls"
          checked={approvers.self}
          onChange={({ target }) => onChange({ ...approvers, self: target.checked })}
        />
      </SimpleGrid>
    </Fieldset>
  );
}
