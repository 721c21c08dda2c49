import { randomUUID } from "node:crypto";
import type { JsonObject } from "@toolyard/base";
import { Failure } from "@toolyard/base";
import { type MessageBus, type Store, update } from "@toolyard/store";
import { LRUCache } from "lru-cache";
import type { Id } from "../../messages.ts";
import { RunningRequests } from "./running-requests.ts";

const MAX_NEW_SESSIONS_A_MINUTE = 6000;
const CHANNEL = "sessions";
/** Changes are announced; this bounds how long a missed announcement can matter. */
const CACHE_MS = 5000;
const MAX_CACHED_CHARACTERS = 32 * 1024 * 1024;

export interface Session {
  owner: string;
  capabilities: JsonObject;
  logLevel?: string;
  subscriptions: string[];
  /** The switchboard address of the session's GET stream. */
  stream?: string;
  /** Whatever the service keeps in it. */
  state?: unknown;
}

export interface Visit {
  id: string;
  session: Session;
}

type Announcement =
  { type: "changed" | "ended"; session: string } | { type: "cancel"; session: string; request: Id };

/** Legacy sessions. They live in the store, so that any replica serves any request. */
export class Sessions {
  readonly running = new RunningRequests();
  readonly idleMs: number;
  readonly #store: Store;
  readonly #mail: MessageBus;
  readonly #cache: LRUCache<string, Session>;
  #stopListening = (): void => {};

  private constructor(store: Store, mail: MessageBus, idleMs: number) {
    this.#store = store;
    this.#mail = mail;
    this.idleMs = idleMs;
    this.#cache = new LRUCache({
      max: 10_000,
      maxSize: MAX_CACHED_CHARACTERS,
      ttl: Math.ceil(Math.min(CACHE_MS, idleMs / 4)),
      // Reading the clock costs less than the timer that would save it.
      ttlResolution: 0,
    });
  }

  static async open(store: Store, mail: MessageBus, idleMs: number): Promise<Sessions> {
    const sessions = new Sessions(store, mail, idleMs);
    // Mail is sealed, so a message that opens was written by this class.
    sessions.#stopListening = await mail.listen(CHANNEL, (message) =>
      sessions.#hear(message as Announcement),
    );
    return sessions;
  }

  async create(session: Session): Promise<string> {
    const opened = await this.#store.increment(`sessions-opened:${session.owner}`, 60_000);
    if (opened > MAX_NEW_SESSIONS_A_MINUTE) {
      throw new Failure(
        "overloaded",
        `The limit of ${MAX_NEW_SESSIONS_A_MINUTE} new sessions a minute is reached.`,
      );
    }
    const id = randomUUID();
    await this.#store.set(keyOf(id), JSON.stringify(session), this.idleMs);
    return id;
  }

  /** Finding a session counts as using it. */
  async find(id: string): Promise<Session | undefined> {
    const cached = this.#cache.get(id);
    if (cached) return cached;
    const [stored] = await Promise.all([
      this.#store.get(keyOf(id)),
      this.#store.touch(keyOf(id), this.idleMs),
    ]);
    if (stored === undefined) return undefined;
    const session: Session = JSON.parse(stored);
    this.#cache.set(id, session, { size: stored.length });
    return session;
  }

  /** Returns the session as it was before the change. */
  async change(id: string, change: (session: Session) => Partial<Session>): Promise<Session> {
    let before: Session | undefined;
    let storedBefore: string | undefined;
    const apply = (stored: string | undefined): string | undefined => {
      storedBefore = stored;
      before = stored === undefined ? undefined : JSON.parse(stored);
      return before && JSON.stringify({ ...before, ...change(before) });
    };
    const written = await update(this.#store, keyOf(id), apply, this.idleMs);
    if (!before) throw sessionNotFound();
    if (written !== storedBefore) await this.#announce({ type: "changed", session: id });
    return before;
  }

  async end(id: string): Promise<void> {
    await this.#store.delete(keyOf(id));
    await this.#announce({ type: "ended", session: id });
  }

  async cancel(session: string, request: Id): Promise<void> {
    await this.#mail.send(CHANNEL, { type: "cancel", session, request } satisfies Announcement);
  }

  close(): void {
    this.#stopListening();
  }

  async #announce(announcement: Announcement): Promise<void> {
    this.#cache.delete(announcement.session);
    await this.#mail.send(CHANNEL, announcement);
  }

  #hear(announcement: Announcement): void {
    if (announcement.type === "cancel") {
      this.running.cancel(announcement.session, announcement.request);
      return;
    }
    this.#cache.delete(announcement.session);
    if (announcement.type === "ended") this.running.cancel(announcement.session);
  }
}

export function sessionNotFound(): Failure {
  return new Failure("not_found", "The session has ended or expired. Send initialize to start a new one.");
}

const AFFINITY_PREFIX = "session:";

export function affinityOf(session: string): string {
  return AFFINITY_PREFIX + session;
}

export function sessionOf(affinity: string): string | undefined {
  return affinity.startsWith(AFFINITY_PREFIX) ? affinity.slice(AFFINITY_PREFIX.length) : undefined;
}

function keyOf(id: string): string {
  return `session:${id}`;
}
