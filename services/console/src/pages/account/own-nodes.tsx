import { Button } from "@mantine/core";
import { type ReactNode, useContext } from "react";
import { Link } from "wouter";
import { CurrentUserContext, useNodes } from "../../api/queries.ts";
import { QueryTable } from "../../components/data-table.tsx";
import { Section } from "../../components/page.tsx";
import { Status, Timestamp } from "../../components/text.tsx";

export function OwnNodes(): ReactNode {
  const { name } = useContext(CurrentUserContext);
  return (
    <Section
      title="Nodes"
      action={
        <Button component={Link} href="/nodes" variant="default" size="xs">
          Add or manage
        </Button>
      }
    >
      <QueryTable
        from={useNodes()}
        items={({ nodes }) => nodes.filter(({ owner }) => owner === name)}
        empty="You have none. A node lets your clients use the files and the shell of your own machine."
        columns={{
          Node: ({ id }) => <b>{id}</b>,
          State: ({ state }) => <Status of={state} />,
          Use: ({ shared }) => (shared ? "shared" : "private"),
          "Last seen": ({ lastSeenAt }) => (lastSeenAt ? <Timestamp at={lastSeenAt} /> : "never"),
        }}
      />
    </Section>
  );
}
