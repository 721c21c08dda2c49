import type { ReactNode } from "react";
import { Page } from "../../parts/page.tsx";
import { useCan } from "../../reads.ts";
import { Secrets } from "./secrets.tsx";
import { Tokens } from "./tokens.tsx";
import { Users } from "./users.tsx";

export function People(): ReactNode {
  const [isAdmin, canCall] = [useCan("admin"), useCan("call")];
  return (
    <Page title="People and tokens">
      {isAdmin && <Users />}
      <Tokens />
      {canCall && <Secrets />}
    </Page>
  );
}
