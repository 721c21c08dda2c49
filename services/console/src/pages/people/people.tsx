import type { ReactNode } from "react";
import { useHasScope } from "../../api/queries.ts";
import { Page } from "../../components/page.tsx";
import { Secrets } from "./secrets.tsx";
import { Tokens } from "./tokens.tsx";
import { Users } from "./users.tsx";

export function People(): ReactNode {
  const [isAdmin, canCall] = [useHasScope("admin"), useHasScope("call")];
  return (
    <Page title="People and tokens">
      {isAdmin && <Users />}
      <Tokens />
      {canCall && <Secrets />}
    </Page>
  );
}
