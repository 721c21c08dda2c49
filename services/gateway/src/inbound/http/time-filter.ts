import { z } from "@hono/zod-openapi";

/** One end of a span of time, in a query. */
export const TimeFilter = z.union(
  [z.iso.datetime({ offset: true }), z.iso.date()],
  "must be a date or a time, such as 2026-01-31 or 2026-01-31T12:00:00Z",
);
