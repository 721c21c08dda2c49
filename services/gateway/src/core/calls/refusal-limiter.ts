import { upToEntries } from "@toolyard/base";
import { LRUCache } from "lru-cache";
import type { Audit } from "../identity/audit.ts";
import type { Principal } from "../identity/principal.ts";

/** A person may have this many refusals at once, and then one more each second. */
export const REFUSAL_BURST = 1000;
const REFILL_MS = 1000;
const REPORT_MS = 10_000;

/** A refused request costs nothing upstream, but takes room in the audit log. Past a limit, refusals are only counted there. */
export class RefusalLimiter {
  readonly #audit: Audit;
  /** By person, the time at which they will have their whole burst again. */
  readonly #refilledAt = new LRUCache<string, number>(upToEntries(10_000));
  /** By credential, the refusals that have been counted and not yet reported. */
  readonly #unlogged = new Map<string, number>();

  constructor(audit: Audit) {
    this.#audit = audit;
  }

  /** Counts a refusal, and says whether it may be logged by itself. */
  mayLog(principal: Principal): boolean {
    const next = Math.max(this.#refilledAt.get(principal.person) ?? 0, Date.now()) + REFILL_MS;
    const isWithinLimit = next - Date.now() <= REFUSAL_BURST * REFILL_MS;
    if (isWithinLimit) this.#refilledAt.set(principal.person, next);
    else this.#count(principal);
    return isWithinLimit;
  }

  #count(principal: Principal): void {
    const { credential } = principal;
    const count = this.#unlogged.get(credential) ?? 0;
    this.#unlogged.set(credential, count + 1);
    if (count > 0) return;
    setTimeout(() => {
      const details = { calls: this.#unlogged.get(credential) };
      this.#unlogged.delete(credential);
      this.#audit.record(principal, { action: "audit.refusals", outcome: "rate_limited", details });
    }, REPORT_MS).unref();
  }
}
