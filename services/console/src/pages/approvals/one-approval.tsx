import { Anchor } from "@mantine/core";
import type { ReactNode } from "react";
import { Link, useParams } from "wouter";
import { Page } from "../../components/page.tsx";
import { LoadedApproval } from "./inline.tsx";

/** The page behind the link that the webhook and a waiting caller are given. */
export function OneApproval(): ReactNode {
  return (
    <Page title="Approval">
      <LoadedApproval keepsDetails id={useParams().id ?? ""} />
      <Anchor component={Link} href="/approvals">
        All approvals
      </Anchor>
    </Page>
  );
}
