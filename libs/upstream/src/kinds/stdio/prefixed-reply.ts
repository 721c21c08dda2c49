import { isMessage, isResponse } from "@toolyard/mcp";
import { parseMessage } from "../../transport/parse-message.ts";

/** How far into a line a reply is looked for. */
const MAX_PREFIX_BYTES = 32 * 1024;
const REPLY_START = /\{\s*"(?:jsonrpc|id|result|error)"\s*:/;

/** Where a reply may start in a line that is not one, as when a wrapper has printed text with no newline. */
export function replyStartIn(line: Buffer): number | undefined {
  if (!line.includes('"jsonrpc"')) return undefined;
  const start = line.toString("latin1", 0, MAX_PREFIX_BYTES).search(REPLY_START);
  return start > 0 ? start : undefined;
}

/** Only a response counts. A request after some text is more likely our own, in the server's log. */
export async function parseReply(text: Buffer): Promise<unknown> {
  const message = await parseMessage(text);
  return isMessage(message) && isResponse(message) ? message : undefined;
}
