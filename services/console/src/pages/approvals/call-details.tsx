import { Text } from "@mantine/core";
import type { ShownApproval } from "@toolyard/gateway/features/approvals/routes.ts";
import { Fragment, type ReactNode } from "react";
import { prettyJson, stringOf } from "../../api/json.ts";
import { CodeBlock, EscapedJson, Muted } from "../../components/text.tsx";
import { VisibleText } from "../../components/visible-text.tsx";
import { changeArgumentsOf, FileChange } from "./file-change.tsx";
import "./approvals.css";

const MAX_INLINE_LENGTH = 80;
const MAX_FIELDS = 30;

/** What a call would do: a command, a file change, and every argument that those do not already show. */
export function CallDetails({ approval }: { approval: ShownApproval }): ReactNode {
  const { arguments: args, action = {}, holdsResult, heldResult } = approval;
  const command = stringOf(args.command);
  const directory = stringOf(action.directory);
  const ofChange = changeArgumentsOf(approval);
  const shown = [
    ...ofChange,
    ...(command ? ["command"] : []),
    ...(command && directory ? ["working_dir"] : []),
  ];
  const rest = Object.entries(args).filter(([name]) => !shown.includes(name));
  const shownOfAction = [
    ...(command && directory ? ["directory"] : []),
    ...(ofChange.length > 0 ? ["path", "access"] : []),
  ];
  const added = Object.entries(action).filter(
    ([name, value]) => value !== args[name] && !shownOfAction.includes(name),
  );
  return (
    <>
      {command && <Command command={command} directory={directory} />}
      {ofChange.length > 0 && <FileChange approval={approval} />}
      <Fields entries={rest} />
      {added.length > 0 && <Muted>The node adds:</Muted>}
      <Fields entries={added} />
      {Object.keys(args).length === 0 ? (
        !holdsResult && <Muted>The call has no arguments.</Muted>
      ) : (
        <details className="exact-arguments">
          <summary>Exact arguments</summary>
          <EscapedJson value={args} />
        </details>
      )}
      {holdsResult && (
        <Text size="sm">
          <b>The call has run.</b> Approving gives the caller its result, with what the filter found.
        </Text>
      )}
      {heldResult && (
        <CodeBlock>
          <VisibleText text={heldResult} />
        </CodeBlock>
      )}
    </>
  );
}

function Command({ command, directory }: { command: string; directory: string }): ReactNode {
  const lines = command.split("\n").map((text, at) => ({ text, at }));
  return (
    <>
      <Text size="sm">
        <b>Runs{lines.length > 1 && ` ${lines.length} lines`}</b>
        {directory && " in "}
        <code>
          <VisibleText isStrict text={directory} />
        </code>
      </Text>
      <CodeBlock whole>
        <span className="command">
          {lines.map(({ text, at }) => (
            <span key={at} className="line">
              <VisibleText isStrict text={text} />
            </span>
          ))}
        </span>
      </CodeBlock>
    </>
  );
}

function Fields({ entries }: { entries: [string, unknown][] }): ReactNode {
  if (entries.length > MAX_FIELDS) return <EscapedJson whole value={Object.fromEntries(entries)} />;
  return entries.map(([name, value]) => {
    const isText = typeof value === "string" && value.includes("\n");
    const text = isText ? value : prettyJson(value);
    const isBlock = text.length > MAX_INLINE_LENGTH || text.includes("\n");
    return (
      <Fragment key={name}>
        <Text size="sm">
          <Text span inherit c="dimmed">
            <VisibleText isStrict text={name} />:
          </Text>{" "}
          {!isBlock && (
            <code style={{ whiteSpace: "pre-wrap" }}>
              <VisibleText text={text} />
            </code>
          )}
        </Text>
        {isBlock && (
          <CodeBlock whole>
            <VisibleText text={text} />
          </CodeBlock>
        )}
      </Fragment>
    );
  });
}
