import { Button, Group, Modal, Stack, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import type { ReactNode } from "react";
import { useChange } from "../api.ts";
import { Problem } from "./problem.tsx";

const SMALL = { variant: "default", size: "xs" };

interface DialogProps {
  label: string;
  title?: string;
  isSmall?: boolean;
  size?: string;
  children(close: () => void): ReactNode;
}

/** A button that opens a dialog. What is in it is forgotten when it closes. */
export function Dialog({ label, title = label, isSmall, size, children }: DialogProps): ReactNode {
  const [isOpen, { open, close }] = useDisclosure();
  return (
    <>
      <Button {...(isSmall && SMALL)} onClick={open}>
        {label}
      </Button>
      <Modal opened={isOpen} onClose={close} title={title} size={size} closeOnClickOutside={false}>
        {children(close)}
      </Modal>
    </>
  );
}

interface ActProps {
  label: string;
  act(): Promise<unknown>;
  /** Has it confirmed first, in these words. */
  warning?: string;
}

/** A button that makes a change, and says so if that fails. */
export function Act({ label, act, warning }: ActProps): ReactNode {
  const [isAsking, { open, close }] = useDisclosure();
  const change = useChange(act, close);
  function dismiss(): void {
    close();
    change.reset();
  }
  return (
    <>
      <Button {...SMALL} loading={change.isPending} onClick={warning ? open : () => change.mutate()}>
        {label}
      </Button>
      <Modal opened={isAsking || change.isError} onClose={dismiss} title={label} size="md">
        <Stack>
          {warning && <Text size="sm">{warning}</Text>}
          <Problem error={change.error} />
          {warning && (
            <Group justify="flex-end">
              <Button variant="default" onClick={dismiss}>
                Cancel
              </Button>
              <Button color="red" loading={change.isPending} onClick={() => change.mutate()}>
                {label}
              </Button>
            </Group>
          )}
        </Stack>
      </Modal>
    </>
  );
}
