import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { messageOf } from "@toolyard/base";
import { decodeText } from "@toolyard/config/basics";
import { UsageError } from "../../output/exit.ts";

/** The text of a file, or of standard input for "-". */
export async function readSource(file: string): Promise<string> {
  const bytes = await (file === "-" ? buffer(process.stdin) : readFile(file)).catch((error) => {
    throw new UsageError(`Cannot read ${file}: ${messageOf(error)}`);
  });
  return decodeText(bytes, file);
}
