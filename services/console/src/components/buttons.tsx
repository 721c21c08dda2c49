import { Button, Group, Stack, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import type { ReactNode } from "react";
import { useApiMutation } from "../api/client.ts";
import { Dialog } from "./dialog.tsx";
import { ErrorAlert } from "./error-alert.tsx";

const SMALL = { variant: "default", size: "xs" };

interface DialogButtonProps {
  label: string;
  title?: string;
  isSmall?: boolean;
  size?: string;
  children: ReactNode;
}

/** A button that opens a dialog. Closing it asks first if something has been typed. */
export function DialogButton(props: DialogButtonProps): ReactNode {
  const { label, title = label, isSmall, size, children } = props;
  const [isOpen, { open, close }] = useDisclosure();
  return (
    <>
      <Button {...(isSmall && SMALL)} onClick={open}>
        {label}
      </Button>
      {isOpen && (
        <Dialog title={title} size={size} onClose={close}>
          {children}
        </Dialog>
      )}
    </>
  );
}

interface ActionButtonProps {
  label: string;
  action(): Promise<unknown>;
  /** If given, the user must first confirm this warning. */
  warning?: ReactNode;
}

/** A button that makes a change, and says so if that fails. */
export function ActionButton({ label, action, warning }: ActionButtonProps): ReactNode {
  const [isAsking, { open, close }] = useDisclosure();
  const change = useApiMutation(action, close);
  function dismiss(): void {
    close();
    change.reset();
  }
  return (
    <>
      <Button {...SMALL} loading={change.isPending} onClick={warning ? open : () => change.mutate()}>
        {label}
      </Button>
      {(isAsking || change.isError) && (
        <Dialog onClose={dismiss} title={label} size="md">
          <Stack>
            {warning && (
              <Text component="div" size="sm">
                {warning}
              </Text>
            )}
            <ErrorAlert error={change.error} />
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
        </Dialog>
      )}
    </>
  );
}
