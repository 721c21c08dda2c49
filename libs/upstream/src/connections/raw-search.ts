import { idleTurn, type RawJson, textBetween } from "@toolyard/base";

const STEP_BYTES = 256 * 1024;
/** An escape spells a character with up to six, and base64 takes a third more. */
const LONGEST_SPELLING = 8;
const ESCAPE = /\\(?:u([\da-fA-F]{4})|(.))/g;
const CONTROLS: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t" };

/** Whether any of the texts may be in the raw value: as it is, in JSON's escapes or in base64. It errs towards yes. */
export async function mayContain({ bytes }: RawJson, texts: string[]): Promise<boolean> {
  const inBase64 = texts.flatMap(base64Forms);
  const overlap = LONGEST_SPELLING * Math.max(...texts.map((text) => Buffer.byteLength(text)));
  for (let start = 0; start < bytes.length; start = outsideEscape(bytes, start + STEP_BYTES, start)) {
    await idleTurn();
    const text = unescaped(textBetween(bytes, start, start + STEP_BYTES + overlap));
    if (texts.some((one) => text.includes(one))) return true;
    const unwrapped = text.replace(/[\r\n]/g, "");
    if (inBase64.some((one) => unwrapped.includes(one))) return true;
  }
  return false;
}

/** A step must not begin between the two backslashes of an escaped one. The previous step did not. */
function outsideEscape(bytes: Buffer, start: number, previous: number): number {
  let at = start;
  while (at > previous && bytes[at - 1] === 0x5c) at--;
  return start - ((start - at) % 2);
}

function unescaped(json: string): string {
  return json.replace(ESCAPE, (_escape, code: string | undefined, letter: string) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : (CONTROLS[letter] ?? letter),
  );
}

/** The characters that the text alone decides, at each of the three offsets that it can have in the encoded bytes. */
function base64Forms(text: string): string[] {
  const bytes = Buffer.from(text);
  return [0, 1, 2].flatMap((skipped) => {
    const whole = bytes.subarray(skipped, bytes.length - ((bytes.length - skipped) % 3));
    return [whole.toString("base64"), whole.toString("base64url")];
  });
}
