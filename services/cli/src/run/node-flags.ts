import { NODE_ID, NODE_ID_RULE, readSecret } from "@toolyard/config";
import type { Directory } from "@toolyard/guardian";
import { type NodeOptions, TOOL_NAMES, type ToolName } from "@toolyard/node";
import { baseUrlOf } from "../options/gateway-url.ts";
import { flagOrEnv } from "../options/paths.ts";
import { UsageError } from "../output/exit.ts";
import type { ServiceFlags } from "./service-flags.ts";

export interface NodeFlags extends ServiceFlags {
  tools?: string;
  editFormat?: string;
  port?: string;
  token?: string;
  allowedHost?: string[];
  hubUrl?: string;
  hubNodeId?: string;
  hubToken?: string;
  /** Both `--read-dir` and `--write-dir`, in the order given. */
  directories: Directory[];
  shellAllow?: string[];
  approval?: string;
  auto?: boolean;
  yolo?: boolean;
  sandbox?: boolean;
  sandboxNetwork?: boolean;
  debug?: boolean;
}

export function toolsOf({ tools = "" }: NodeFlags, editFormat: NodeOptions["editFormat"]): ToolName[] {
  const valid = `Give "all", or some of these with commas between: ${TOOL_NAMES.join(", ")}.`;
  const names = tools.split(/[\s,]+/).filter(Boolean);
  if (names.length === 0) throw new UsageError(`--tools is required. ${valid}`);
  return names.flatMap((name) => {
    if (name === "all") return TOOL_NAMES;
    const canonical = name === "unified_diff" && editFormat === "diff" ? "edit_file" : name;
    const known = TOOL_NAMES.find((candidate) => candidate === canonical);
    if (known) return known;
    const hints = new Map([
      ["unified_diff", " It takes the place of edit_file with --edit-format diff."],
      ["manage_workspace", " It comes with any tool that takes paths."],
    ]);
    throw new UsageError(`--tools cannot take "${name}".${hints.get(name) ?? ""} ${valid}`);
  });
}

export function editFormatOf({ editFormat = "edit_file" }: NodeFlags): NodeOptions["editFormat"] {
  if (editFormat === "edit_file" || editFormat === "diff") return editFormat;
  throw new UsageError(`--edit-format must be edit_file or diff, not "${editFormat}".`);
}

export function approvalOf({ approval, auto, yolo }: NodeFlags): NodeOptions["approval"] | undefined {
  const modes = new Set([approval, auto && "auto", yolo && "yolo"].filter((mode) => mode !== undefined));
  if (modes.size > 1) throw new UsageError(`Choose one approval mode, not ${[...modes].join(" and ")}.`);
  const [mode] = modes;
  if (mode === undefined || mode === "prompt" || mode === "auto" || mode === "yolo") return mode;
  throw new UsageError(`--approval must be prompt, auto or yolo, not "${mode}".`);
}

export function sandboxOf({ sandbox, sandboxNetwork = false }: NodeFlags): NodeOptions["sandbox"] {
  if (sandboxNetwork && !sandbox) throw new UsageError("--sandbox-network needs --sandbox.");
  return sandbox ? { hasNetwork: sandboxNetwork } : undefined;
}

export function hubOf(flags: NodeFlags): NodeOptions["hub"] {
  const url = flagOrEnv(flags.hubUrl, "TOOLYARD_HUB_URL")?.trim();
  const nodeId = flagOrEnv(flags.hubNodeId, "TOOLYARD_HUB_NODE_ID")?.trim();
  const token = (flags.hubToken ?? readSecret(process.env, "TOOLYARD_HUB_TOKEN"))?.trim();
  if (token !== undefined && !/^[\x21-\x7e]+$/.test(token)) {
    throw new UsageError("The hub token is empty, or has a character that no token has. Copy it again.");
  }
  if (url === undefined && nodeId === undefined) return token === undefined ? undefined : { token };
  if (url === undefined || nodeId === undefined || token === undefined) {
    throw new UsageError(
      'A reverse node needs --hub-url, --hub-node-id and its hub token. "toolyard node add" prints all three.',
    );
  }
  if (!NODE_ID.test(nodeId)) throw new UsageError(`--hub-node-id must be ${NODE_ID_RULE}.`);
  return { token, address: { url: baseUrlOf(url.replace(/^ws/, "http"), "--hub-url"), nodeId } };
}
