import { Anchor, Typography } from "@mantine/core";
import { isValidElement, memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { Copyable } from "../../components/text.tsx";

/** Parsing blocks the page, so a longer text is shown plain. */
const MAX_LENGTH = 100_000;

/** A model's text can come from any page or tool that it has read, so a link shows where it leads. */
function ExternalLink({ href = "", children }: { href?: string; children?: ReactNode }): ReactNode {
  const url = URL.parse(href);
  if (!url || !["http:", "https:", "mailto:"].includes(url.protocol)) return children;
  return (
    <>
      <Anchor href={url.href} target="_blank" rel="noreferrer" inherit underline="always">
        {children}
      </Anchor>
      {children !== href && <span className="hint"> ({url.host || url.pathname})</span>}
    </>
  );
}

const COMPONENTS: Components = {
  a: ExternalLink,
  // Loading an image would send its address, and whatever the model has put in that, to another host.
  img: ({ src, alt }) => (
    <ExternalLink href={typeof src === "string" ? src : ""}>{alt || "An image"}</ExternalLink>
  ),
  pre: ({ children }) => (
    <Copyable
      text={
        isValidElement<{ children?: string }>(children)
          ? (children.props.children ?? "").replace(/\n$/, "")
          : ""
      }
    />
  ),
  table: ({ children }) => (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which a keyboard must be able to do.
    <div className="wide" tabIndex={0}>
      <table>{children}</table>
    </div>
  ),
  input: ({ checked }) => (checked ? "☑" : "☐"),
  // The page has the only top-level heading.
  h1: "h2",
};

/** HTML in the text is shown as text. */
export default memo(({ text }: { text: string }): ReactNode => {
  if (text.length > MAX_LENGTH) return <Copyable text={text} />;
  return (
    <Typography className="markdown">
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    </Typography>
  );
});
