import { Button, Stack, Text, Textarea } from "@mantine/core";
import type { ServerStatus } from "@toolyard/gateway";
import { type ReactNode, useState } from "react";
import { prettyJson } from "../../api/json.ts";
import { Form } from "../../components/form.tsx";
import { Copyable, Warnings } from "../../components/text.tsx";
import { parseConfig } from "./pasted.ts";
import { saveServer } from "./save.ts";

export function ServerEditor({ server }: { server: ServerStatus }): ReactNode {
  // The list is refreshed while the form is open, and the form must keep the version whose text it shows.
  const [opened, setOpened] = useState(server);
  const [text, setText] = useState(prettyJson(server.definition));
  const [earlier, setEarlier] = useState<string>();
  function loadSaved(): void {
    if (text !== prettyJson(opened.definition)) setEarlier(text);
    setOpened(server);
    setText(prettyJson(server.definition));
  }
  const conflict = server.version !== opened.version && (
    <Stack gap="xs" role="status">
      <Warnings texts={["Someone has changed this entry since you opened it."]} />
      <Button variant="default" size="xs" w="fit-content" onClick={loadSaved}>
        Load the saved entry
      </Button>
    </Stack>
  );
  return (
    <Form
      key={opened.version}
      submit={async () => saveServer(opened, parseConfig(text))}
      submitLabel="Save"
      summary={conflict}
    >
      <Textarea
        label="Its entry in mcp.json"
        description="A value that is left as ******** stays as it is saved."
        value={text}
        onChange={({ target }) => setText(target.value)}
        rows={14}
        resize="vertical"
        spellCheck={false}
        autoFocus
        styles={{ input: { fontFamily: "monospace" } }}
      />
      {earlier && (
        <>
          <Text size="sm">This is what you had typed. Repeat your change above.</Text>
          <Copyable text={earlier} />
        </>
      )}
    </Form>
  );
}
