import type { ReactNode } from "react";
import { Page } from "../../components/page.tsx";
import { Tokens } from "./tokens.tsx";
import { Users } from "./users.tsx";

export function People(): ReactNode {
  return (
    <Page title="People and tokens" about="Who can use this gateway, and with which tokens.">
      <Users />
      <Tokens />
    </Page>
  );
}
