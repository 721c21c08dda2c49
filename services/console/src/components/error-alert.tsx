import { Alert, Button } from "@mantine/core";
import type { ReactNode } from "react";

interface ErrorAlertProps {
  error: Error | string | null | undefined;
  retry?(): unknown;
}

export function ErrorAlert({ error, retry }: ErrorAlertProps): ReactNode {
  if (!error) return null;
  return (
    <Alert color="red" style={{ whiteSpace: "pre-wrap" }}>
      {typeof error === "string" ? error : error.message}
      {retry && (
        <Button variant="default" size="compact-sm" ml="sm" onClick={() => retry()}>
          Try again
        </Button>
      )}
    </Alert>
  );
}
