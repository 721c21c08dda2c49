import { Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { api, bodyOf, nameParam } from "../../api/client.ts";
import { Form } from "../../components/form.tsx";
import { Copyable } from "../../components/text.tsx";

export interface Link {
  user: string;
  url: string;
}

export async function invite(user: string): Promise<Link> {
  const { url } = await bodyOf(api.users[":name"].invitation.$post(nameParam(user)));
  return { user, url };
}

export function showLink({ user, url }: Link): ReactNode {
  return (
    <Stack>
      <Text size="sm">Send this to {user}. It works once, within a week, and is not shown again.</Text>
      <Copyable text={url} />
    </Stack>
  );
}

export function Invitation({ user }: { user: string }): ReactNode {
  return (
    <Form submit={() => invite(user)} submitLabel="Make a link" showReply={showLink}>
      <Text size="sm">
        A link signs one browser in as {user}, within a week. It replaces any earlier one.
      </Text>
    </Form>
  );
}
