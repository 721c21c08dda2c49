import { type ReactNode, useContext } from "react";
import { CurrentUserContext } from "../../api/queries.ts";
import { Page } from "../../components/page.tsx";
import { OwnNodes } from "./own-nodes.tsx";
import { OwnTokens } from "./own-tokens.tsx";
import { Secrets } from "./secrets.tsx";
import { ServerCredentials } from "./server-credentials.tsx";

export function Account(): ReactNode {
  const { name, scopes, profiles } = useContext(CurrentUserContext);
  const canCall = scopes.includes("call");
  const held = profiles.length > 0 ? ` Profiles: ${profiles.join(", ")}.` : "";
  return (
    <Page title="Your account" about={`You are ${name}. Scopes: ${scopes.join(", ")}.${held}`}>
      {canCall && <ServerCredentials />}
      <OwnTokens />
      {canCall && <Secrets />}
      <OwnNodes />
    </Page>
  );
}
