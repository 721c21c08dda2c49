import { Text } from "@mantine/core";
import type { ReactNode } from "react";
import { Page } from "../components/page.tsx";
import { PageLink } from "../components/page-link.tsx";
import { type Scope, ScopeNeeded } from "../components/scope-needed.tsx";

export function PageNotAllowed({ title, scope }: { title: string; scope: Scope }): ReactNode {
  return (
    <Page title={title}>
      <ScopeNeeded scope={scope} task="This page" />
      <Text size="sm">
        Your own clients, tokens and secrets are on <PageLink to="/account">your own page</PageLink>.
      </Text>
    </Page>
  );
}

export function PageNotFound(): ReactNode {
  return (
    <Page title="No such page">
      <Text size="sm">
        Nothing is at this address. <PageLink to="/">Go to the first page</PageLink>.
      </Text>
    </Page>
  );
}
