import { Failure, messageOf } from "@toolyard/base";
import { ConfigError, type Env, type ProfileRules, type Settings } from "@toolyard/config";
import type { ApprovalRequest, Approvals, Guardian } from "@toolyard/guardian";
import type { Logger, Metrics } from "@toolyard/telemetry";
import { LRUCache } from "lru-cache";

const MAX_CALLERS = 10_000;

/** Has the guardian review calls. Each person has their own circuit breaker and history. */
export class GuardianReviews {
  readonly #settings: Settings;
  readonly #env: Env;
  readonly #log: Logger;
  readonly #metrics: Metrics;
  readonly #byPerson = new LRUCache<string, Approvals>({ max: MAX_CALLERS });
  #guardian: Guardian | undefined;

  constructor(settings: Settings, env: Env, log: Logger, metrics: Metrics) {
    this.#settings = settings;
    this.#env = env;
    this.#log = log;
    this.#metrics = metrics;
  }

  /** Rejects if the profile leaves anything to a guardian, and there is none. */
  async checkProfile(name: string, { approval = {} }: ProfileRules): Promise<void> {
    if (!Object.values(approval).includes("auto")) return;
    await this.#open().catch((error) => {
      throw new ConfigError(
        `Profile "${name}" marks tools auto, which needs a guardian: ${messageOf(error)}`,
      );
    });
  }

  async require(person: string, request: ApprovalRequest, signal: AbortSignal): Promise<void> {
    const guardian = await this.#open().catch((error) => {
      throw new Failure(
        "unavailable",
        `This needs the guardian's approval, but ${messageOf(error)}. Nothing was run.`,
      );
    });
    const { Approvals, DecisionLog } = await import("@toolyard/guardian");
    const approvals =
      this.#byPerson.get(person) ??
      new Approvals({ mode: "auto", guardian }, new DecisionLog(this.#log), this.#log);
    this.#byPerson.set(person, approvals);
    return approvals.require(request, signal);
  }

  /** The import is lazy, so that a gateway with no guardian does not load the models' libraries. */
  async #open(): Promise<Guardian> {
    const { Guardian, GATEWAY_POLICY } = await import("@toolyard/guardian");
    this.#guardian ??= new Guardian(this.#settings, this.#env, {
      defaultPolicy: GATEWAY_POLICY,
      metrics: this.#metrics,
    });
    return this.#guardian;
  }
}
