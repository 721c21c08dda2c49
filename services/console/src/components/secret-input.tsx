import { Textarea, type TextareaProps } from "@mantine/core";
import type { ReactNode } from "react";

/** Hides what is typed. Unlike a password field, it keeps line breaks, as in a PEM key. */
export function SecretInput(props: TextareaProps): ReactNode {
  return (
    <Textarea
      rows={2}
      autoComplete="off"
      autoCapitalize="off"
      spellCheck={false}
      required
      data-verbatim
      styles={{ input: { WebkitTextSecurity: "disc" } }}
      {...props}
    />
  );
}
