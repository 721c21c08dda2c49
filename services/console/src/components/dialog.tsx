import { Alert, Button, Group, Modal } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { createContext, type ReactNode, useEffect, useRef, useState } from "react";

interface DialogControls {
  close(): void;
  /** Says that what was typed has been saved, so closing loses nothing. */
  markSaved(): void;
}

/** Controls the dialog around a component. Outside a dialog, it does nothing. */
export const DialogContext = createContext<DialogControls>({ close() {}, markSaved() {} });

interface DialogProps {
  title: string;
  size?: string;
  onClose(): void;
  children: ReactNode;
}

/** It is open for as long as it is rendered, so a long list of buttons costs no dialogs. */
export function Dialog({ title, size, onClose, children }: DialogProps): ReactNode {
  const hasInput = useRef(false);
  const [isAsking, setAsking] = useState(false);
  const [opener] = useState(document.activeElement);
  useEffect(() => () => void (opener instanceof HTMLElement && opener.focus()), [opener]);
  useWindowEvent("beforeunload", (event) => hasInput.current && event.preventDefault());
  function markSaved(): void {
    hasInput.current = false;
  }

  function noteInput({ target }: { target: EventTarget }): void {
    // A search or a question that changes nothing is not worth keeping.
    if (target instanceof Element && !target.closest("[type=search], [data-disposable]"))
      hasInput.current = true;
  }
  return (
    <Modal
      opened
      onClose={() => (hasInput.current ? setAsking(true) : onClose())}
      title={title}
      size={size}
      closeOnClickOutside={false}
      returnFocus={false}
    >
      {isAsking && (
        <Alert className="notice" mb="md">
          <Group justify="space-between" gap="xs">
            Close this, and lose what you have entered?
            <Group gap="xs">
              <Button variant="default" size="xs" autoFocus onClick={() => setAsking(false)}>
                Keep editing
              </Button>
              <Button color="red" size="xs" onClick={onClose}>
                Discard
              </Button>
            </Group>
          </Group>
        </Alert>
      )}
      <div onInput={noteInput}>
        <DialogContext value={{ close: onClose, markSaved }}>{children}</DialogContext>
      </div>
    </Modal>
  );
}
