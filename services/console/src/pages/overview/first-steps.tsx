import { Button, Group, Paper, SimpleGrid, Stack, Text, ThemeIcon } from "@mantine/core";
import { useLocalStorage } from "@mantine/hooks";
import { CheckIcon } from "@radix-ui/react-icons";
import { type ReactNode, useState } from "react";
import { api, BASE, useApiQuery } from "../../api/client.ts";
import { useServers } from "../../api/queries.ts";
import { DialogButton } from "../../components/buttons.tsx";
import { Section } from "../../components/page.tsx";
import { Muted } from "../../components/text.tsx";
import { NewPerson } from "../people/new-person.tsx";
import { AddServer } from "../servers/add.tsx";
import { ConnectClient } from "./connect.tsx";

const STEPS = [
  {
    id: "server",
    title: "Add a server",
    about: "Choose one from the registry, or paste the config that your client has.",
    action: "Choose a server",
    Dialog: AddServer,
  },
  {
    id: "client",
    title: "Connect a client",
    about: "Give your AI client one address for every server's tools.",
    action: "Show me how",
    Dialog: ConnectClient,
  },
  {
    id: "teammate",
    title: "Invite someone",
    about: "Send a teammate a link that signs them in.",
    action: "Make an invitation",
    Dialog: NewPerson,
  },
] as const;

/** The three steps that set a new gateway up, ticked off as the gateway sees them done. */
export function FirstSteps(): ReactNode {
  const [isHidden, setHidden] = useLocalStorage({
    key: `toolyard first steps ${BASE}`,
    defaultValue: false,
    getInitialValueInEffect: false,
  });
  // The steps follow two topics, so the key changes with the first server.
  const firstServer = useServers().data?.servers[0]?.version;
  const { data: done } = useApiQuery(
    ["people", "first-steps", firstServer],
    () => api["first-steps"].$get(),
    {
      enabled: !isHidden,
      keepsPrevious: true,
    },
  );
  const left = STEPS.filter(({ id }) => done && !done[id]).length;
  // The list outlasts its last step, whose dialog may still be showing a link or a token.
  const [wasShown, setShown] = useState(false);
  if (left > 0 && !wasShown) setShown(true);
  if (isHidden || !done || !wasShown) return null;
  return (
    <Section
      title="First steps"
      about={
        left > 0
          ? `${STEPS.length - left} of ${STEPS.length} done.`
          : "All done. Your gateway is ready for the team."
      }
      action={
        <Button variant="default" size="xs" onClick={() => setHidden(true)}>
          Hide these
        </Button>
      }
    >
      <SimpleGrid cols={{ base: 1, md: 3 }}>
        {STEPS.map(({ id, title, about, action, Dialog }, index) => (
          <Paper key={id} p="md" role="group" aria-label={title}>
            <Stack gap="xs" h="100%" align="flex-start">
              <Group gap="xs">
                <ThemeIcon radius="xl" size={26} fz="sm" variant={done[id] ? "filled" : "default"}>
                  {done[id] ? <CheckIcon role="img" aria-label="Done" /> : index + 1}
                </ThemeIcon>
                <Text fw={600}>{title}</Text>
              </Group>
              <Muted flex={1}>{about}</Muted>
              <DialogButton isSmall label={action} title={title} size={id === "client" ? "xl" : undefined}>
                <Dialog />
              </DialogButton>
            </Stack>
          </Paper>
        ))}
      </SimpleGrid>
    </Section>
  );
}
