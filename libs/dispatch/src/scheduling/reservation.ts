import type { ReservationMessage } from "../protocol/messages.ts";

/** A worker's slot for one piece of work, which the worker holds until `release`. */
export interface Reservation extends ReservationMessage {
  release(): void;
  /** Set if no slot is held, and `desk` is the worker's own address. */
  isDirect?: boolean;
  /** Present if the worker owns the caller's connection. */
  placementId?: string;
  /** Present if this reservation made the placement. It lets the caller's next call go to any worker. */
  undoPlacement?(): Promise<void>;
}
