import { randomUUID } from "node:crypto";
import { Failure, type JsonObject } from "@toolyard/base";
import { type Charge, type MessageBus, type StorageQuota, type Store, update } from "@toolyard/store";
import { LRUCache } from "lru-cache";
import type { Id } from "../../messages.ts";
import { RunningRequests } from "./running-requests.ts";

const MAX_NEW_SESSIONS_A_MINUTE = 6000;
const CHANNEL = "sessions";
/** Replicas broadcast each change. This limits how long a missed broadcast leaves the cache stale. */
const CACHE_MS = 5000;
const MAX_CACHED_CHARACTERS = 32 * 1024 * 1024;
/** About what a session takes in the store, apart from its record. */
const OVERHEAD_BYTES = 256;
/** A smaller change to a record, such as its stream's address, is counted only when the session is charged again. */
const MIN_CHARGED_GROWTH = 100;

/** For this long, a session that its client has ended cannot be revived by a request that was still on its way. */
const ENDED_MS = 60_000;

export interface Session {
  owner: string;
  /** Whose storage quota it counts against, and what was charged when it began. */
  person?: string;
  charge?: Charge;
  capabilities: JsonObject;
  clientName?: string;
  /** The version that `initialize` agreed on. A session that was revived has none. */
  protocolVersion?: string;
  logLevel?: string;
  subscriptions: string[];
  /** The RPC address of the session's GET stream. */
  stream?: string;
  /** The JSON value that the service keeps in the session. */
  state?: unknown;
}

export interface ActiveSession {
  id: string;
  session: Session;
}

type Broadcast =
  | { type: "changed" | "ended"; session: string }
  | { type: "cancel"; session: string; request: Id; hasTimedOut?: boolean };

/** Legacy sessions. They live in the store, so that any replica serves any request. */
export class Sessions {
  readonly running = new RunningRequests();
  readonly idleMs: number;
  readonly #store: Store;
  readonly #bus: MessageBus;
  readonly #quota: StorageQuota;
  readonly #cache: LRUCache<string, Session>;
  #stopListening = (): void => {};

  private constructor(store: Store, bus: MessageBus, quota: StorageQuota, idleMs: number) {
    this.#store = store;
    this.#bus = bus;
    this.#quota = quota;
    this.idleMs = idleMs;
    this.#cache = new LRUCache({
      max: 10_000,
      maxSize: MAX_CACHED_CHARACTERS,
      ttl: Math.ceil(Math.min(CACHE_MS, idleMs / 4)),
      // Reading the clock on each lookup costs less than the timer that would cache the time.
      ttlResolution: 0,
    });
  }

  static async open(store: Store, bus: MessageBus, quota: StorageQuota, idleMs: number): Promise<Sessions> {
    const sessions = new Sessions(store, bus, quota, idleMs);
    // The bus encrypts its messages, so any message that decrypts was written by this class.
    sessions.#stopListening = await bus.listen(CHANNEL, (message) => sessions.#receive(message as Broadcast));
    return sessions;
  }

  async create(session: Session, id: string = randomUUID()): Promise<string> {
    const opened = await this.#store.increment(`sessions-opened:${session.owner}`, 60_000);
    if (opened > MAX_NEW_SESSIONS_A_MINUTE) {
      throw new Failure(
        "overloaded",
        `The limit of ${MAX_NEW_SESSIONS_A_MINUTE} new sessions a minute is reached.`,
      );
    }
    const charge = await this.#charge(session, OVERHEAD_BYTES + JSON.stringify(session).length);
    const record = JSON.stringify({ ...session, charge });
    // Several requests may revive one session at once.
    if (!(await this.#store.compareAndSet(keyOf(id), undefined, record, this.idleMs)))
      await this.#refund({ ...session, charge });
    return id;
  }

  /** Makes an expired session again. One that its client has just ended stays ended. */
  async revive(id: string, session: Session): Promise<Session | undefined> {
    if ((await this.#store.get(endedKeyOf(id))) !== undefined) return undefined;
    return this.find(await this.create(session, id));
  }

  /** Finding a session also renews its idle timeout. */
  async find(id: string): Promise<Session | undefined> {
    const cached = this.#cache.get(id);
    if (cached) return cached;
    const [stored] = await Promise.all([
      this.#store.get(keyOf(id)),
      this.#store.touch(keyOf(id), this.idleMs),
    ]);
    if (stored === undefined) return undefined;
    const session: Session = JSON.parse(stored);
    if (session.charge && session.charge[1] <= Date.now()) return this.#chargeAgain(id, stored);
    this.#cache.set(id, session, { size: stored.length });
    return session;
  }

  /** Returns the session as it was before the change. */
  async change(id: string, change: (session: Session) => Partial<Session>): Promise<Session> {
    const known = await this.find(id);
    const growth = known
      ? JSON.stringify({ ...known, ...change(known) }).length - JSON.stringify(known).length
      : 0;
    if (known && growth > MIN_CHARGED_GROWTH) await this.#charge(known, growth);
    let before: Session | undefined;
    let storedBefore: string | undefined;
    const apply = (stored: string | undefined): string | undefined => {
      storedBefore = stored;
      before = stored === undefined ? undefined : JSON.parse(stored);
      return before && JSON.stringify({ ...before, ...change(before) });
    };
    const written = await update(this.#store, keyOf(id), apply, this.idleMs);
    if (!before) throw sessionNotFound();
    if (written !== storedBefore) await this.#publish({ type: "changed", session: id });
    return before;
  }

  async end({ id, session }: ActiveSession): Promise<void> {
    // The mark is not charged, since the limit on new sessions and its short life bound it.
    await this.#store.set(endedKeyOf(id), "", ENDED_MS);
    const stored = await this.#store.get(keyOf(id));
    // Of several requests at once, only one removes the session, and so only one is refunded.
    if (stored !== undefined && (await this.#store.compareAndSet(keyOf(id), stored, undefined)))
      await this.#refund(session);
    else await this.#store.delete(keyOf(id));
    await this.#publish({ type: "ended", session: id });
  }

  async cancel(session: string, request: Id, hasTimedOut: boolean): Promise<void> {
    await this.#bus.send(CHANNEL, { type: "cancel", session, request, hasTimedOut } satisfies Broadcast);
  }

  close(): void {
    this.#stopListening();
  }

  /** A session that is in use outlives its charge. It ends if its owner has no room for another. */
  async #chargeAgain(id: string, stored: string): Promise<Session | undefined> {
    const session: Session = JSON.parse(stored);
    try {
      session.charge = await this.#charge(session, OVERHEAD_BYTES + stored.length);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      await this.#store.delete(keyOf(id));
      return undefined;
    }
    await this.#store.compareAndSet(keyOf(id), stored, JSON.stringify(session), "keep");
    return session;
  }

  #charge({ owner, person = owner }: Session, bytes: number): Promise<Charge> {
    return this.#quota.charge({ person, pool: "sessions" }, bytes, this.idleMs);
  }

  #refund({ owner, person = owner, charge }: Session): Promise<void> {
    return this.#quota.refund({ person, pool: "sessions" }, charge && [charge]);
  }

  async #publish(broadcast: Broadcast): Promise<void> {
    this.#cache.delete(broadcast.session);
    await this.#bus.send(CHANNEL, broadcast);
  }

  #receive(broadcast: Broadcast): void {
    if (broadcast.type === "cancel")
      this.running.cancel(broadcast.session, broadcast.request, broadcast.hasTimedOut);
    else this.#cache.delete(broadcast.session);
    if (broadcast.type === "ended") this.running.cancel(broadcast.session);
  }
}

export function sessionNotFound(): Failure {
  return new Failure("not_found", "The session has ended or expired. Send initialize to start a new one.");
}

const AFFINITY_PREFIX = "session:";

export function sessionAffinityOf(session: string): string {
  return AFFINITY_PREFIX + session;
}

export function sessionIdOf(affinity: string): string | undefined {
  return affinity.startsWith(AFFINITY_PREFIX) ? affinity.slice(AFFINITY_PREFIX.length) : undefined;
}

function keyOf(id: string): string {
  return `session:${id}`;
}

function endedKeyOf(id: string): string {
  return `session-ended:${id}`;
}
