import { Button, Group, Modal, Stack, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { createContext, type ReactNode } from "react";
import { useApiMutation } from "../api/client.ts";
import { ErrorAlert } from "./error-alert.tsx";

const SMALL = { variant: "default", size: "xs" };

/** Closes the dialog around a component. Outside a dialog, it does nothing. */
export const CloseDialogContext = createContext(() => {});

interface DialogButtonProps {
  label: string;
  title?: string;
  isSmall?: boolean;
  size?: string;
  children: ReactNode;
}

/** A button that opens a dialog. What is in it is forgotten when it closes. */
export function DialogButton(props: DialogButtonProps): ReactNode {
  const { label, title = label, isSmall, size, children } = props;
  const [isOpen, { open, close }] = useDisclosure();
  return (
    <>
      <Button {...(isSmall && SMALL)} onClick={open}>
        {label}
      </Button>
      <Modal opened={isOpen} onClose={close} title={title} size={size} closeOnClickOutside={false}>
        <CloseDialogContext value={close}>{children}</CloseDialogContext>
      </Modal>
    </>
  );
}

interface ActionButtonProps {
  label: string;
  action(): Promise<unknown>;
  /** If given, the user must first confirm this warning. */
  warning?: string;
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
      <Modal opened={isAsking || change.isError} onClose={dismiss} title={label} size="md">
        <Stack>
          {warning && <Text size="sm">{warning}</Text>}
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
      </Modal>
    </>
  );
}
