import { setTimeout as sleep } from "node:timers/promises";

const LONGEST_PAUSE_MS = 50;

/** The pause is random so that writers who collided once do not collide again. */
export function backOff(attempt: number): Promise<void> {
  const ceilingMs = Math.min(2 ** attempt, LONGEST_PAUSE_MS);
  return sleep(Math.random() * ceilingMs);
}
