import { Alert, Button } from "@mantine/core";
import type { ReactNode } from "react";

export function ErrorAlert({
  error,
  retry,
}: {
  error: Error | null | undefined;
  retry?(): unknown;
}): ReactNode {
  if (!error) return null;
  return (
    <Alert color="red" style={{ whiteSpace: "pre-wrap" }}>
      {error.message}
      {retry && (
        <Button variant="default" size="compact-sm" ml="sm" onClick={() => retry()}>
          Try again
        </Button>
      )}
    </Alert>
  );
}
