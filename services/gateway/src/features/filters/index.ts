import type { Feature } from "../../inbound/feature.ts";

export function createFilters(_deps: object) {
  return {} satisfies Feature;
}
