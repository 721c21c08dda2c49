import { hash } from "node:crypto";
import { Failure, messageOf } from "@toolyard/base";
import type { Logger } from "@toolyard/telemetry";
import { LRUCache } from "lru-cache";
import type { Action, Decision } from "../action.ts";
import type { DecisionLog } from "../decision-log.ts";
import { CircuitBreaker } from "./circuit-breaker.ts";
import type { Guardian } from "./guardian.ts";
import type { ReviewContext } from "./prompt.ts";

/** An approver is shown the whole action, and could not review a longer one. */
const MAX_ACTION_LENGTH = 32_768;

export type Approver = { mode: "prompt" | "yolo" } | { mode: "auto"; guardian: Guardian };

/** A request to approve an action that no rule allows. */
export interface ApprovalRequest extends Omit<ReviewContext, "recent"> {
  action: Action;
  /** Completes "It needs approval, because …". */
  why: string;
  /** What would allow the action without approval, such as a flag. */
  remedy: string;
  /** Whether the guardian's approval also holds for the very same action later. */
  isRepeatable: boolean;
  /** Absent when there is nobody to ask. */
  askPerson?: AskPerson;
}

/** Resolves with a person's answer, or with undefined if they gave none in time. */
export type AskPerson = (request: ApprovalRequest, signal: AbortSignal) => Promise<boolean | undefined>;

/** Decides the actions that no rule covers. The caller is never asked to approve their own action. */
export class Approvals {
  readonly #approver: Approver;
  readonly #decisionLog: DecisionLog;
  readonly #log: Logger;
  readonly #breaker = new CircuitBreaker();
  readonly #approved = new LRUCache<string, true>({ max: 1000 });

  constructor(approver: Approver, decisionLog: DecisionLog, log: Logger) {
    this.#approver = approver;
    this.#decisionLog = decisionLog;
    this.#log = log;
  }

  /** Resolves if the action may go ahead, and rejects with what to tell the caller if not. */
  async require(request: ApprovalRequest, signal: AbortSignal): Promise<void> {
    const decision = await this.#decide(request, signal).catch((error) => {
      this.#decisionLog.record(request.action, { allowed: false, by: "nobody", reason: messageOf(error) });
      throw error;
    });
    this.#decisionLog.record(request.action, decision);
    if (!decision.allowed) throw new Failure("forbidden", refusalOf(decision));
    signal.throwIfAborted();
  }

  async #decide(request: ApprovalRequest, signal: AbortSignal): Promise<Decision> {
    const approver = this.#approver;
    if (approver.mode === "yolo") return { allowed: true, by: "yolo" };
    if (JSON.stringify(request.action).length > MAX_ACTION_LENGTH) {
      return this.#unanswered(request, `at over ${MAX_ACTION_LENGTH} characters it is too long to review`);
    }
    const reviewed = approver.mode === "auto" && (await this.#review(approver.guardian, request, signal));
    if (reviewed) return reviewed;
    if (!request.askPerson) return this.#unanswered(request, "the node has no terminal to ask on");
    const allowed = await request.askPerson(request, signal);
    if (allowed === undefined) return this.#unanswered(request, "nobody answered in time");
    return { allowed, by: "person" };
  }

  /** Resolves with undefined once the guardian is suspended. */
  async #review(
    guardian: Guardian,
    request: ApprovalRequest,
    signal: AbortSignal,
  ): Promise<Decision | undefined> {
    const breaker = this.#breaker;
    if (breaker.reason) return undefined;
    const { action, directories, grants, isRepeatable } = request;
    const key = digestOf(action);
    if (this.#approved.get(key)) return { allowed: true, by: "guardian's cache" };
    const context = { directories, grants, recent: this.#decisionLog.recent };
    const { approved, reason } = await guardian.review(action, context, signal);
    // The breaker is checked again, or a caller could try many actions at once and use any that was approved.
    if (breaker.reason) return approved ? undefined : { allowed: false, by: "guardian", reason };
    if (approved) breaker.approved();
    else breaker.denied();
    if (approved && isRepeatable) this.#approved.set(key, true);
    if (breaker.reason) {
      this.#log.warn(`The guardian is suspended after ${breaker.reason}. Until a restart, a person decides.`);
    }
    return { allowed: approved, by: "guardian", reason };
  }

  #unanswered({ why, remedy }: ApprovalRequest, obstacle: string): Decision {
    const { reason: tripped } = this.#breaker;
    const suspension = tripped ? `the guardian is suspended after ${tripped}, and ` : "";
    const reason = `This needs approval, because ${why}. But ${suspension}${obstacle}. To allow it, ${remedy}.`;
    return { allowed: false, by: "nobody", reason };
  }
}

/** Two actions have the same digest only if they would do the same thing. */
export function digestOf({ tool, subject, details }: Action): string {
  return hash("sha256", JSON.stringify([tool, subject, details]), "base64url");
}

function refusalOf({ by, reason = "" }: Decision): string {
  if (by === "guardian") return `The guardian denied this: ${reason}`;
  return by === "person" ? "The node's owner denied this." : reason;
}
