import { Text } from "@mantine/core";
import type { ShownApproval } from "@toolyard/gateway/features/approvals/routes.ts";
import { type ReactNode, useMemo } from "react";
import { type JsonObject, objectOf } from "../../api/json.ts";
import { Diff, diffOf } from "../../components/diff.tsx";
import { Muted } from "../../components/text.tsx";
import { VisibleText } from "../../components/visible-text.tsx";

const HEADINGS = { create: "Creates", replace: "Replaces the existing file", edit: "Edits", write: "Writes" };

/** The names of the arguments that make up a file change. It is empty for any other call. */
export function changeArgumentsOf({ arguments: args, tool, change }: ShownApproval): string[] {
  const has = (...names: string[]): string[] | undefined =>
    names.every((name) => typeof args[name] === "string") ? names : undefined;
  if (tool.endsWith("unified_diff")) return has("path", "diff") ?? has("diff") ?? [];
  if (tool.endsWith("write_file")) return has("path", "content") ?? [];
  if (!change && !tool.endsWith("edit_file")) return [];
  return has("path", "old_text", "new_text") ?? (has("path") && editsOf(args) ? ["path", "edits"] : []);
}

/** Shows the node's diff of the file. Without one, it shows the change as the arguments give it. */
export function FileChange({ approval }: { approval: ShownApproval }): ReactNode {
  const { arguments: args, action, change, tool } = approval;
  const isWrite = tool.endsWith("write_file");
  const diff = useMemo(() => change?.diff ?? diffOfArguments(tool, args), [change, tool, args]);
  const path = action?.path ?? args.path;
  return (
    <>
      <Text size="sm">
        <b>{HEADINGS[change?.kind ?? (isWrite ? "write" : "edit")]}</b>{" "}
        <code>{typeof path === "string" && <VisibleText isStrict text={path} />}</code>
      </Text>
      {change?.problem && (
        <Text size="sm" c="var(--warn)">
          The node made no diff, so this is what the call sends. <VisibleText text={change.problem} />
        </Text>
      )}
      {isWrite && !change && <Muted>If the file exists, this replaces all of it.</Muted>}
      {diff ? (
        <Diff whole text={diff} />
      ) : (
        <Muted>
          {change?.diff === "" && change.kind !== "create"
            ? "The file stays as it is."
            : "The text is empty."}
        </Muted>
      )}
    </>
  );
}

function diffOfArguments(tool: string, args: JsonObject): string {
  if (tool.endsWith("unified_diff")) return `${args.diff}`;
  if (tool.endsWith("write_file")) return diffOf("", `${args.content}`);
  const isOneEdit = typeof args.old_text === "string" && typeof args.new_text === "string";
  const edits = isOneEdit ? [[`${args.old_text}`, `${args.new_text}`]] : (editsOf(args) ?? []);
  return edits.map(([before = "", after = ""]) => diffOf(before, after)).join("\n@@\n");
}

/** The `edits` of the reference filesystem server, if they hold nothing that a diff would leave out. */
function editsOf({ edits }: JsonObject): string[][] | undefined {
  if (!Array.isArray(edits)) return undefined;
  const pairs = edits.flatMap((edit) => {
    const { oldText, newText, ...rest } = objectOf(edit);
    const isPlain =
      typeof oldText === "string" && typeof newText === "string" && Object.keys(rest).length === 0;
    return isPlain ? [[oldText, newText]] : [];
  });
  return pairs.length === edits.length ? pairs : undefined;
}
