// What passes between the gateway and the thread that runs a script. JSON crosses as text or bytes.

export interface ScriptTask {
  code: string;
  /** The JSON that the script reads from `args`, and the schema that it must meet. */
  input?: { json: Uint8Array; schema: string };
  /** Compiles the code, and does not run it. */
  isCheck?: boolean;
  limits: { cpuSeconds: number; memoryMebibytes: number; calls: number };
}

export interface ToolRequest {
  /** Absent if `name` is the tool's name among all servers. */
  server?: string;
  name: string;
  /** The arguments. */
  json: string;
  line?: number;
}

/** A tool's MCP result, or why there is none. */
export type ToolReply = { result: Uint8Array } | { message: string; code: string };

export interface ScriptError {
  message: string;
  line?: number;
}

export type ToThread =
  /** While the script's code runs, `busyUntil` holds the time by which it must have stopped, and else zero. */
  | { type: "start"; task: ScriptTask; busyUntil: BigInt64Array }
  | { type: "reply"; id: number; reply: ToolReply };

export type FromThread =
  | { type: "call"; id: number; request: ToolRequest }
  | { type: "log"; text: string }
  | { type: "end"; output?: string; error?: ScriptError; isReusable: boolean };

export function limitMessage(limit: keyof ScriptTask["limits"], limits: ScriptTask["limits"]): string {
  return {
    cpuSeconds: `Its code ran for longer than the limit of ${limits.cpuSeconds} s (script_limits.cpu_time).`,
    memoryMebibytes: `It needs more memory than the limit of ${limits.memoryMebibytes} MiB (script_limits.memory).`,
    calls: `It makes more calls than the limit of ${limits.calls} (script_limits.calls).`,
  }[limit];
}
