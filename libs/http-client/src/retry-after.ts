/** A longer wait is more likely a mistake, such as a time since 1970, than a wish. */
const MAX_SECONDS = 24 * 60 * 60;

/** The seconds that a `Retry-After` header asks for, whether it holds a number or a date. */
export function parseRetryAfter(
  header: string | string[] | null | undefined,
  now = Date.now(),
): number | undefined {
  const text = [header].flat()[0]?.trim() ?? "";
  const isDate = /^[A-Za-z]{3}/.test(text);
  const seconds = isDate ? Math.max((Date.parse(text) - now) / 1000, 0) : Number(text || Number.NaN);
  return seconds >= 0 ? Math.min(Math.ceil(seconds), MAX_SECONDS) : undefined;
}
