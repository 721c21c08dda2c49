import { Anchor, Image, Stack, Switch, Text } from "@mantine/core";
import { type ReactNode, useMemo, useState } from "react";
import { type JsonObject, objectOf, prettyJson, stringOf } from "../api/json.ts";
import { CodeBlock, Copy, Muted, Status } from "../components/text.tsx";
import { HtmlPreview, looksLikeHtml } from "./html.tsx";
import { indentedJson } from "./indent.ts";
import { truncateForDisplay } from "./truncate.ts";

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
          <TruncatedBlock text={prettyJson(structuredContent)} />
        </details>
      )}
      <WholeResult result={result} />
    </Stack>
  );
}

function Part({ part }: { part: JsonObject }): ReactNode {
  if (part.type === "text") return <TextContent text={stringOf(part.text)} />;
  if (part.type === "image" || part.type === "audio")
    return <BinaryContent data={stringOf(part.data)} type={stringOf(part.mimeType)} />;
  if (part.type !== "resource" && part.type !== "resource_link")
    return <TruncatedBlock text={prettyJson(part)} />;
  const { uri, name, mimeType, text, blob } = part.type === "resource" ? objectOf(part.resource) : part;
  const type = stringOf(mimeType);
  return (
    <Stack gap={4}>
      <Muted size="xs">{[name, uri, type].map(stringOf).filter(Boolean).join(" · ")}</Muted>
      {typeof text === "string" &&
        (type.startsWith("text/html") ? <HtmlPreview source={text} /> : <TextContent text={text} />)}
      {typeof blob === "string" && (
        <BinaryContent data={blob} type={type} name={fileNameOf(stringOf(name) || stringOf(uri))} />
      )}
    </Stack>
  );
}

/** Text is shown as it was sent. Indenting JSON changes only the white space between its values. */
function TextContent({ text }: { text: string }): ReactNode {
  const [isIndented, setIndented] = useState(false);
  const indented = useMemo(() => indentedJson(text), [text]);
  if (looksLikeHtml(text)) return <HtmlPreview source={text} />;
  return (
    <Stack gap={4}>
      <TruncatedBlock text={isIndented ? indented : text} />
      {indented !== text && (
        <Switch size="xs" label="Indent" checked={isIndented} onChange={() => setIndented(!isIndented)} />
      )}
    </Stack>
  );
}

/** It is put on the page only when it is opened, since it can be large. */
function WholeResult({ result }: { result: JsonObject }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const json = useMemo(() => (isOpen ? prettyJson(result) : ""), [isOpen, result]);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <Text component="summary" size="sm" c="dimmed">
        The whole result
      </Text>
      {isOpen && <TruncatedBlock text={json} />}
      {isOpen && <Copy text={json} />}
    </details>
  );
}

function fileNameOf(nameOrUri: string): string {
  const last =
    nameOrUri
      .replace(/[?#].*/s, "")
      .split(/[/:]/)
      .findLast(Boolean) ?? "";
  return new URLSearchParams(`name=${last.replace(/[&+]/g, encodeURIComponent)}`).get("name") ?? last;
}

function BinaryContent({ data, type, name = "" }: { data: string; type: string; name?: string }): ReactNode {
  const [, kind] = /^(image|audio)\/[\w.+-]+$/.exec(type) ?? [];
  const url = `data:${kind ? type : "application/octet-stream"};base64,${data}`;
  if (kind === "image") return <Image src={url} alt="An image from the tool" w="fit-content" maw="100%" />;
  // biome-ignore lint/a11y/useMediaCaption: a tool gives none.
  if (kind === "audio") return <audio src={url} controls aria-label="Audio from the tool" />;
  return (
    <Anchor href={url} download={name} size="sm">
      Download {name}
    </Anchor>
  );
}

function TruncatedBlock({ text }: { text: string }): ReactNode {
  return <CodeBlock>{truncateForDisplay(text)}</CodeBlock>;
}
