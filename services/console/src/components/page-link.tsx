import { Anchor } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "wouter";

/** A link, within text, to another page of the console. */
export function PageLink({ to, children }: { to: string; children: ReactNode }): ReactNode {
  return (
    <Anchor component={Link} href={to} fw={600} inherit underline="always">
      {children}
    </Anchor>
  );
}
