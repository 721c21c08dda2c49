import { SegmentedControl, Stack, Text } from "@mantine/core";
import { type ReactNode, useRef, useState } from "react";
import { BASE } from "../api.ts";
import { Block } from "../parts/text.tsx";
import { cut } from "./cut.ts";

export function looksLikeHtml(text: string): boolean {
  return /^\s*<(?:!doctype html|[a-z][\w-]*[\s>])/i.test(text) && text.includes("</");
}

/** The frame has an origin of its own and can fetch nothing, so its scripts can reach neither the console nor the API. */
export function Html({ source }: { source: string }): ReactNode {
  const [view, setView] = useState("Preview");
  const filled = useRef(new WeakSet<HTMLIFrameElement>());
  function fill({ currentTarget: frame }: { currentTarget: HTMLIFrameElement }): void {
    if (!filled.current.has(frame)) frame.contentWindow?.postMessage(source, "*");
    filled.current.add(frame);
  }
  return (
    <Stack gap="xs">
      <SegmentedControl
        size="xs"
        w="fit-content"
        data={["Preview", "Source"]}
        value={view}
        onChange={setView}
      />
      <Text size="xs" c="dimmed">
        This is not part of Toolyard. Type no secret into it.
      </Text>
      {view === "Source" ? (
        <Block>{cut(source)}</Block>
      ) : (
        <iframe
          key={source}
          className="frame"
          title="Preview of HTML"
          sandbox="allow-scripts"
          src={`${BASE}/frame`}
          onLoad={fill}
        />
      )}
    </Stack>
  );
}
