import { Affix, Alert, Stack } from "@mantine/core";
import type { ReactNode } from "react";
import { dismissNotice, notices } from "../api/notices.ts";
import { useStore } from "../api/store.ts";

export function Notices(): ReactNode {
  return (
    <Affix position={{ top: 64, right: 12 }} zIndex={300}>
      <Stack gap="xs" w="min(26rem, 100vw - 24px)">
        {useStore(notices).map((text) => (
          <Alert
            key={text}
            className="notice"
            withCloseButton
            closeButtonLabel="Dismiss"
            onClose={() => dismissNotice(text)}
          >
            {text}
          </Alert>
        ))}
      </Stack>
    </Affix>
  );
}
