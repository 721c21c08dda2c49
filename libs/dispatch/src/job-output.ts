/** A job keeps this many characters of its output. */
const MAX_LENGTH = 32_000;

/** Stands where some of a job's output is missing. */
export const OUTPUT_GAP = "[…]\n";

/** A worker adds the output so far to a job's progress under this name, since it passes on only the latest. */
export const OUTPUT_PARAM = "toolyard/output";

/** Adds text to a job's output, of which only the end is kept. */
export function appendOutput(output: string, text: string, maxLength = MAX_LENGTH): string {
  const whole = output + text;
  if (whole.length <= maxLength) return whole;
  return OUTPUT_GAP + whole.slice(OUTPUT_GAP.length - maxLength).replace(/^[\udc00-\udfff]/, "");
}

/** Adds a progress message as a line of its own. */
export function appendMessage(output: string, message: unknown): string {
  if (typeof message !== "string" || message === "") return output;
  return appendOutput(output, message.endsWith("\n") ? message : `${message}\n`);
}
