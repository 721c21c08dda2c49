import type { ReactNode } from "react";
import { api, useApiQuery } from "../../api/client.ts";
import { useHasScope } from "../../api/queries.ts";
import { DialogButton } from "../../components/buttons.tsx";
import { Loaded, Section } from "../../components/page.tsx";
import { ScopeNeeded } from "../../components/scope-needed.tsx";
import { ConnectClient } from "../overview/connect.tsx";
import { NewToken } from "../people/new-token.tsx";
import { TokenTable } from "../people/token-table.tsx";

export function OwnTokens(): ReactNode {
  // Nobody has more tokens than fit on one page.
  const own = useApiQuery(["people", "tokens", "own"], () => api.tokens.$get({ query: { own: "true" } }));
  const [canApprove, isAdmin] = [useHasScope("approve"), useHasScope("admin")];
  const canManage = canApprove || isAdmin;
  const noClients = canManage
    ? "An AI client appears here once you have let it in."
    : "This token is not shown your other clients.";
  return (
    <Loaded from={own}>
      {({ tokens }) => (
        <>
          <Section
            title="Connected clients"
            action={
              <DialogButton isSmall size="xl" label="Connect a client">
                <ConnectClient />
              </DialogButton>
            }
          >
            <TokenTable tokens={tokens.filter(({ client }) => client)} empty={noClients} />
          </Section>
          <Section
            title="Tokens"
            action={
              canManage && (
                <DialogButton isSmall label="New token">
                  <NewToken />
                </DialogButton>
              )
            }
          >
            {!canManage && <ScopeNeeded scope="approve" task="Making a token, or seeing your other ones," />}
            <TokenTable tokens={tokens.filter(({ client }) => !client)} empty="You have made none." />
          </Section>
        </>
      )}
    </Loaded>
  );
}
