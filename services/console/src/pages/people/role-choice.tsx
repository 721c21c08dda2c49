import { NativeSelect } from "@mantine/core";
import type { ReactNode } from "react";

export type Role = "admin" | "member";

export function RoleChoice({ value, onChange }: { value: Role; onChange(role: Role): void }): ReactNode {
  return (
    <NativeSelect
      label="Role"
      description="An admin can add servers, which is running code."
      data={["member", "admin"]}
      value={value}
      onChange={({ target }) => onChange(target.value === "admin" ? "admin" : "member")}
    />
  );
}
