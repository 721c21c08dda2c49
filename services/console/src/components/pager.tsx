import { Button, Group } from "@mantine/core";
import { type ReactNode, useState } from "react";

interface Paging {
  /** The cursor of the page to show. */
  after: string | undefined;
  reset(): void;
  /** The buttons under the page. `next` is the cursor that came with it. */
  buttons(next: string | undefined): ReactNode;
}

/** Keeps the place in a list that the API gives in pages. */
export function usePaging(backLabel = "Previous", nextLabel = "Next"): Paging {
  const [cursors, setCursors] = useState<string[]>([]);
  const buttons = (next: string | undefined): ReactNode =>
    (cursors.length > 0 || next) && (
      <Group justify="flex-end" gap="xs">
        {cursors.length > 0 && (
          <Button variant="default" data-repeats onClick={() => setCursors(cursors.slice(0, -1))}>
            {backLabel}
          </Button>
        )}
        {next && (
          <Button variant="default" data-repeats onClick={() => setCursors([...cursors, next])}>
            {nextLabel}
          </Button>
        )}
      </Group>
    );
  return { after: cursors.at(-1), reset: () => setCursors([]), buttons };
}
