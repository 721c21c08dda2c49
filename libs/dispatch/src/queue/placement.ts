import { hash } from "node:crypto";
import type { ServerConfig } from "@toolyard/config";
import { Failure } from "@toolyard/protocol";
import type { Store } from "@toolyard/store";
import { fingerprint } from "@toolyard/upstream";

/** A placement outlasts its connection by this much, and is renewed well within it while in use. */
const SLACK_MS = 60_000;

/** Which process holds one caller's `session` connection to one server, by its switchboard address. */
export class Placement {
  readonly #store: Store;
  readonly #server: string;
  readonly #key: string;
  readonly #ttlMs: number;

  constructor(store: Store, server: ServerConfig, affinity: string) {
    this.#store = store;
    this.#server = server.name;
    this.#key = `placement:${hash("sha256", `${fingerprint(server)} ${affinity}`, "base64url")}`;
    this.#ttlMs = server.idleTimeoutSeconds * 1000 + SLACK_MS;
  }

  /** Asking counts as use. */
  async holder(): Promise<string | undefined> {
    const [holder] = await Promise.all([
      this.#store.get(this.#key),
      this.#store.touch(this.#key, this.#ttlMs),
    ]);
    return holder;
  }

  /** Resolves to false if another process got there first. */
  give(holder: string): Promise<boolean> {
    return this.#store.compareAndSet(this.#key, undefined, holder, this.#ttlMs);
  }

  async takeFrom(holder: string): Promise<void> {
    await this.#store.compareAndSet(this.#key, holder, undefined);
  }

  /** Keeps it from expiring, until the returned function is called. */
  keep(): () => void {
    const renewal = setInterval(() => this.holder().catch(() => {}), SLACK_MS / 3).unref();
    return () => clearInterval(renewal);
  }

  /** Forgets a holder that is gone, and resolves with what its caller must be told. */
  async lose(holder: string, role: "worker" | "gateway"): Promise<Failure> {
    await this.takeFrom(holder);
    return new Failure(
      "state_lost",
      `The ${role} that had your session with server "${this.#server}" has stopped, and the state is gone. This call was not run; the next one starts a new session.`,
    );
  }
}
