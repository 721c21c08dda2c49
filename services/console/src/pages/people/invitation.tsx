import { Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { api, bodyOf, nameParam } from "../../api/client.ts";
import { Form } from "../../components/form.tsx";
import { Copyable, Warnings } from "../../components/text.tsx";

export function Invitation({ user }: { user: string }): ReactNode {
  return (
    <Form
      submit={() => bodyOf(api.users[":name"].invitation.$post(nameParam(user)))}
      submitLabel="Make a link"
      showReply={({ url, warnings }) => (
        <Stack>
          <Text size="sm">Send this to {user}. It is not shown again.</Text>
          <Warnings texts={warnings} />
          <Copyable text={url} />
        </Stack>
      )}
    >
      <Text size="sm">
        A link signs one browser in as {user}, within a week. It replaces any earlier one.
      </Text>
    </Form>
  );
}
