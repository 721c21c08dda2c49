import type { Holder, Placement } from "./placement.ts";
import type { Reservation, Tickets } from "./tickets.ts";
import type { Lane } from "./wire.ts";

/** Reserves the worker that has the caller's connection, or else any, which then keeps it. */
export async function reservePlaced(
  tickets: Tickets,
  placement: Placement,
  lane: Lane,
  signal: AbortSignal,
): Promise<Reservation> {
  for (;;) {
    const holder = await placement.holder();
    if (holder) {
      const reservation = await tickets.direct(holder.address, lane, signal);
      if (reservation) return hold(placement, holder, reservation);
      await placement.lose(holder, "worker");
      continue;
    }
    const reservation = await tickets.queue(lane, signal);
    const given = await placement.give(reservation.worker).catch((error) => {
      reservation.release();
      throw error;
    });
    if (given) return { ...hold(placement, given, reservation), undo: () => placement.takeFrom(given) };
    reservation.release();
  }
}

function hold(placement: Placement, { placementId }: Holder, reservation: Reservation): Reservation {
  const stopKeeping = placement.keep();
  return {
    ...reservation,
    placementId,
    release() {
      stopKeeping();
      reservation.release();
    },
  };
}
