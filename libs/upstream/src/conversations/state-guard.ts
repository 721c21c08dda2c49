import { Failure } from "@toolyard/base";
import { withStoreFailure } from "@toolyard/store";
import type { Call, Conversation } from "../call.ts";
import type { StateLedger } from "./state-ledger.ts";

/** The ledger's entry expires, so a connection that stays in use writes it again this often. */
const RENEW_MS = 24 * 60 * 60_000;
/** Their results would be wrong on a blank server. A completion or a list is only less complete. */
const READS = ["resources/read", "prompts/get"];

/** Keeps one connection's calls from running on a blank server unannounced. */
export class StateGuard {
  readonly #ledger: StateLedger;
  readonly #conversation: Conversation;
  readonly #server: string;
  /** Whether an earlier connection was lost with state, and no tool call has been told. Unknown until it is read. */
  #isLossUntold: boolean | undefined;
  #isReadTold = false;
  #check: Promise<boolean> | undefined;
  #recording: Promise<void> | undefined;
  #recordedAt = 0;

  constructor(ledger: StateLedger, conversation: Conversation, server: string, isKnownLost: boolean) {
    this.#ledger = ledger;
    this.#conversation = conversation;
    this.#server = server;
    if (isKnownLost) this.#isLossUntold = true;
  }

  get mayHoldState(): boolean {
    return this.#recordedAt > 0;
  }

  /** Rejects if the call must not run. Gives no promise when there is nothing to wait for. */
  admit(call: Call): Promise<void> | undefined {
    const isRecorded = Date.now() - this.#recordedAt < RENEW_MS;
    if (this.#isLossUntold === false && (call.isReadOnly || isRecorded)) return undefined;
    return this.#admit(call).catch((error) => {
      throw withStoreFailure(error);
    });
  }

  /** Notes that the connection may hold state from now on. */
  record(): Promise<void> {
    this.#recording ??= this.#ledger
      .add(this.#conversation, this.#server)
      .then(() => {
        this.#recordedAt = Date.now();
      })
      .finally(() => {
        this.#recording = undefined;
      });
    return this.#recording;
  }

  /** For when the only call that could have left state turned out not to have run. */
  erase(): Promise<void> {
    this.#recordedAt = 0;
    return this.#ledger.remove(this.#conversation, this.#server);
  }

  async #admit({ method, isReadOnly }: Call): Promise<void> {
    if (method === "tools/call") {
      // Calls that were sent together all expected the old state, so all of them are refused.
      this.#check ??= this.#takeLoss().finally(() => {
        this.#check = undefined;
      });
      if (await this.#check) throw this.#lost();
    } else if ((await this.#readLoss()) && READS.includes(method) && !this.#isReadTold) {
      // A client may read on its own and hide the error, so the next tool call is still told.
      this.#isReadTold = true;
      throw this.#lost();
    }
    if (!isReadOnly) await this.record();
  }

  async #readLoss(): Promise<boolean> {
    if (this.#isLossUntold !== undefined) return this.#isLossUntold;
    const isLost = await this.#ledger.has(this.#conversation, this.#server);
    this.#isLossUntold ??= isLost;
    return this.#isLossUntold;
  }

  async #takeLoss(): Promise<boolean> {
    if (!(await this.#readLoss())) return false;
    await this.erase();
    this.#isLossUntold = false;
    return true;
  }

  #lost(): Failure {
    return new Failure(
      "state_lost",
      `Server "${this.#server}" was restarted since your last call, so whatever earlier calls left in it is gone, such as open pages, transactions, variables and the working directory. This call was not run. Set up again what you need, then repeat it.`,
    );
  }
}
