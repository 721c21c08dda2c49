/** A filter could not do its work. The message completes "…, because", and quotes nothing that was filtered. */
export class FilterError extends Error {
  /** `overloaded` and `unavailable` mean that the same call may pass later. */
  readonly kind: "too_large" | "overloaded" | "unavailable";

  constructor(kind: FilterError["kind"], message: string) {
    super(message);
    this.kind = kind;
  }
}
