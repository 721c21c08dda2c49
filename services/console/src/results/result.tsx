import { Anchor, Image, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { type JsonObject, objectOf, parseJson, pretty, stringOf } from "../json.ts";
import { Block, Status } from "../parts/text.tsx";
import { cut } from "./cut.ts";
import { Html, looksLikeHtml } from "./html.tsx";

export function Result({ result }: { result: JsonObject }): ReactNode {
  const { content, structuredContent, isError } = result;
  const parts = Array.isArray(content) ? content.map(objectOf) : [];
  return (
    <Stack gap="xs" role="region" aria-label="Result">
      <Text size="sm" fw={600}>
        <Status of={isError ? "failed" : "succeeded"} />
      </Text>
      {parts.map((part, index) => (
        <Part key={index} part={part} />
      ))}
      {structuredContent !== undefined && (
        <details open={parts.length === 0}>
          <Text component="summary" size="sm" c="dimmed">
            Structured content
          </Text>
          <Cut text={pretty(structuredContent)} />
        </details>
      )}
    </Stack>
  );
}

function Part({ part }: { part: JsonObject }): ReactNode {
  if (part.type === "text") return <Written text={stringOf(part.text)} />;
  if (part.type === "image" || part.type === "audio")
    return <Bytes data={stringOf(part.data)} type={stringOf(part.mimeType)} />;
  if (part.type !== "resource" && part.type !== "resource_link") return <Cut text={pretty(part)} />;
  const { uri, name, mimeType, text, blob } = part.type === "resource" ? objectOf(part.resource) : part;
  const type = stringOf(mimeType);
  return (
    <Stack gap={4}>
      <Text size="xs" c="dimmed">
        {[name, uri, type].map(stringOf).filter(Boolean).join(" · ")}
      </Text>
      {typeof text === "string" &&
        (type.startsWith("text/html") ? <Html source={text} /> : <Written text={text} />)}
      {typeof blob === "string" && <Bytes data={blob} type={type} />}
    </Stack>
  );
}

function Written({ text }: { text: string }): ReactNode {
  if (looksLikeHtml(text)) return <Html source={text} />;
  try {
    return <Cut text={/^\s*[[{]/.test(text) ? pretty(parseJson(text)) : text} />;
  } catch {
    return <Cut text={text} />;
  }
}

function Bytes({ data, type }: { data: string; type: string }): ReactNode {
  const [, kind] = /^(image|audio)\/[\w.+-]+$/.exec(type) ?? [];
  const url = `data:${kind ? type : "application/octet-stream"};base64,${data}`;
  if (kind === "image") return <Image src={url} alt="An image from the tool" w="fit-content" maw="100%" />;
  // biome-ignore lint/a11y/useMediaCaption: a tool gives none.
  if (kind === "audio") return <audio src={url} controls aria-label="Audio from the tool" />;
  return (
    <Anchor href={url} download size="sm">
      Download
    </Anchor>
  );
}

function Cut({ text }: { text: string }): ReactNode {
  return <Block>{cut(text)}</Block>;
}
