import { Failure, type JsonObject, stringOf } from "@toolyard/base";

/** Pages are large, because a client that ignores cursors silently loses whatever is past the first. */
const PAGE_SIZE = 1000;

export function paginate(field: string, entries: JsonObject[], cursor: unknown): JsonObject {
  const start = cursor == null ? 0 : Number(/^from-(\d{1,9})$/.exec(stringOf(cursor))?.[1]);
  if (Number.isNaN(start)) throw new Failure("invalid", "The cursor is not one that this gateway gave.");
  const end = start + PAGE_SIZE;
  const page = { [field]: entries.slice(start, end) };
  return end < entries.length ? { ...page, nextCursor: `from-${end}` } : page;
}
