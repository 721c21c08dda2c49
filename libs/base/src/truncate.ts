/** The start of a text, ending on a whole character. */
export function truncate(text: string, length: number): string {
  return text.length <= length ? text : text.slice(0, length).replace(/[\ud800-\udbff]$/, "");
}

/**
 * Bounds a value from a caller or a server before it is stored or logged. Each text and key keeps `maxText`
 * characters, and the whole about `maxTotal`. What is cut ends with an ellipsis.
 */
export function bounded<Value>(value: Value, maxText: number, maxTotal = 16 * maxText): Value {
  if (typeof value === "string" && value.length <= maxText) return value;
  let room = maxTotal;
  function cut(text: string): string {
    room -= Math.min(text.length, maxText);
    return text.length > maxText ? `${truncate(text, maxText)}…` : text;
  }
  function visit(inner: unknown): unknown {
    room -= 4;
    if (typeof inner === "string") return cut(inner);
    if (typeof inner !== "object" || inner === null) return inner;
    const entries: Array<[string, unknown]> = [];
    for (const key of Array.isArray(inner) ? inner.keys() : Object.keys(inner)) {
      if (room <= 0) {
        entries.push(["…", "…"]);
        break;
      }
      entries.push([typeof key === "string" ? cut(key) : "", visit(Reflect.get(inner, key))]);
    }
    return Array.isArray(inner) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  }
  // Only texts and lists have become shorter.
  return visit(value) as Value;
}
