import { Textarea, type TextareaProps } from "@mantine/core";
import type { ReactNode } from "react";

export function CodeInput(props: TextareaProps): ReactNode {
  return (
    <Textarea
      resize="vertical"
      spellCheck={false}
      autoCapitalize="off"
      data-verbatim
      styles={{ input: { fontFamily: "monospace" } }}
      {...props}
    />
  );
}
