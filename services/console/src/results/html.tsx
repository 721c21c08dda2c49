import { SegmentedControl, Stack } from "@mantine/core";
import { type ReactNode, useRef, useState } from "react";
import { BASE } from "../api/client.ts";
import { CodeBlock, Muted } from "../components/text.tsx";
import { truncateForDisplay } from "./truncate.ts";

export function looksLikeHtml(text: string): boolean {
  return /^\s*<(?:!doctype html|[a-z][\w-]*[\s>])/i.test(text) && text.includes("</");
}

/** The frame has an origin of its own and can fetch nothing, so its scripts can reach neither the console nor the API. */
export function HtmlPreview({ source }: { source: string }): ReactNode {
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
      <Muted size="xs">This is not part of Toolyard. Type no secret into it.</Muted>
      {view === "Source" ? (
        <CodeBlock>{truncateForDisplay(source)}</CodeBlock>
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
