import { Failure } from "@toolyard/base";
import { withStoreFailure } from "@toolyard/store";
import type { Call } from "../calls/call.ts";
import type { StateRecord } from "./state-records.ts";

/** A state record expires, so a connection that stays in use writes it again this often. */
const RENEW_MS = 24 * 60 * 60_000;
/** These methods give wrong results once state is lost. A completion or a list is only less complete. */
const STATEFUL_READS = ["resources/read", "prompts/get"];

/** Refuses one call, with `state_lost`, when a conversation's previous connection ended with state in it. */
export class LostStateGuard {
  readonly #stored: StateRecord;
  /** Whether an earlier connection was lost with state, and no tool call has been told. Unset until read. */
  #hasUnreportedLoss: boolean | undefined;
  #wasReportedToRead = false;
  #check: Promise<boolean> | undefined;
  #recording: Promise<void> | undefined;
  #recordedAt = 0;

  constructor(stored: StateRecord, isKnownLost: boolean) {
    this.#stored = stored;
    if (isKnownLost) this.#hasUnreportedLoss = true;
  }

  get mayHoldState(): boolean {
    return this.#recordedAt > 0;
  }

  /** Rejects if the call must not run. Returns no promise when there is nothing to wait for. */
  admit(call: Call): Promise<void> | undefined {
    const isRecorded = Date.now() - this.#recordedAt < RENEW_MS;
    if (this.#hasUnreportedLoss === false && (call.isReadOnly || isRecorded)) return undefined;
    return this.#admit(call).catch((error) => {
      throw withStoreFailure(error);
    });
  }

  /** Notes that the connection may hold state from now on. */
  record(): Promise<void> {
    this.#recording ??= this.#stored
      .write()
      .then(() => {
        this.#recordedAt = Date.now();
      })
      .finally(() => {
        this.#recording = undefined;
      });
    return this.#recording;
  }

  /** Called when the loss has been reported, or the only call that could have left state did not run. */
  clearRecord(): Promise<void> {
    this.#recordedAt = 0;
    return this.#stored.remove();
  }

  async #admit({ method, isReadOnly }: Call): Promise<void> {
    if (method === "tools/call") {
      // Calls that were sent together all expected the old state, so all of them are refused.
      this.#check ??= this.#consumeLoss().finally(() => {
        this.#check = undefined;
      });
      if (await this.#check) throw this.#lost();
    } else if ((await this.#readLoss()) && STATEFUL_READS.includes(method) && !this.#wasReportedToRead) {
      // A client may read on its own and hide the error, so the next tool call is refused as well.
      this.#wasReportedToRead = true;
      throw this.#lost();
    }
    if (!isReadOnly) await this.record();
  }

  async #readLoss(): Promise<boolean> {
    if (this.#hasUnreportedLoss !== undefined) return this.#hasUnreportedLoss;
    const isLost = await this.#stored.exists();
    this.#hasUnreportedLoss ??= isLost;
    return this.#hasUnreportedLoss;
  }

  async #consumeLoss(): Promise<boolean> {
    if (!(await this.#readLoss())) return false;
    await this.clearRecord();
    this.#hasUnreportedLoss = false;
    return true;
  }

  #lost(): Failure {
    return new Failure(
      "state_lost",
      `Server "${this.#stored.server}" was restarted since your last call, so whatever earlier calls left in it is gone, such as open pages, transactions, variables and the working directory. This call was not run. Set up again what you need, then repeat it.`,
    );
  }
}
