import { NativeSelect } from "@mantine/core";
import type { ReactNode } from "react";
import { useProfiles } from "../../api/queries.ts";

/** `none` says what choosing no profile means. */
export function ProfileChoice({ current = "", none }: { current?: string; none: string }): ReactNode {
  const names = useProfiles().data?.profiles.map(({ name }) => name) ?? [];
  // A deleted profile stays a choice, or saving would silently unbind the user from it.
  const choices = [...new Set([...names, current])].filter(Boolean);
  return (
    <NativeSelect
      name="profile"
      label="Profile"
      defaultValue={current}
      data={[{ value: "", label: none }, ...choices]}
    />
  );
}
