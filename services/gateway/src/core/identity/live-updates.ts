import type { Store } from "@toolyard/store";
import type { AuditEvent } from "./audit.ts";
import { type Account, isAdmin, type Principal } from "./principal.ts";

export const TOPICS = [
  "servers",
  "tools",
  "nodes",
  "approvals",
  "jobs",
  "activity",
  "people",
  "profiles",
  "scripts",
  "secrets",
  "chats",
  "answers",
] as const;

export type Topic = (typeof TOPICS)[number];

const CHANNEL = "live-updates";
const BATCH_MS = 50;
/** Every call is activity, and another replica takes a moment to write it to the audit log. */
const ACTIVITY_BATCH_MS = 1000;
const EVERYONE = "*";
/** Admins read everyone's jobs and activity, but not their chats or secrets. */
const PRIVATE: readonly Topic[] = ["chats", "answers", "secrets"];

/** What an audited change affects, by the first word of its action. */
const TOPICS_OF_ACTIONS = new Map<string, Topic[]>([
  ["approval", ["approvals"]],
  ["standing-approval", ["approvals"]],
  ["server", ["servers"]],
  ["node", ["nodes"]],
  ["profile", ["profiles", "people", "servers"]],
  ["script", ["scripts"]],
  ["user", ["people", "servers", "nodes"]],
  ["group", ["people"]],
  ["token", ["people"]],
]);

type Batch = [topic: Topic, audience: string[]];

/** Tells open pages, on every replica, that something which they show has changed. It never says what. */
export class LiveUpdates {
  readonly #store: Store;
  readonly #pending = new Map<Topic, Set<string>>();
  readonly #watchers = new Set<(batch: Batch) => void>();
  #listening: Promise<unknown> | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  /** With an account's id, only that account and admins hear of it. Call this once the change can be read. */
  announce(topic: Topic, account = EVERYONE): void {
    const audience = this.#pending.get(topic);
    if (audience) return void audience.add(account);
    this.#pending.set(topic, new Set([account]));
    setTimeout(() => this.#publish(topic), topic === "activity" ? ACTIVITY_BATCH_MS : BATCH_MS).unref();
  }

  announceAudited({ id }: Account, { action }: AuditEvent): void {
    this.announce("activity", id);
    // An MCP method, which is what most events are, has a slash and no dot.
    const dot = action.indexOf(".");
    if (dot === -1 || action === "node.request") return;
    const subject = action.slice(0, dot);
    if (subject === "secret") for (const topic of ["secrets", "servers"] as const) this.announce(topic, id);
    for (const topic of TOPICS_OF_ACTIONS.get(subject) ?? []) this.announce(topic);
  }

  /** Resolves with the function that stops watching. */
  async watch(principal: Principal, listener: (topic: Topic) => void): Promise<() => void> {
    this.#listening ??= this.#store
      .subscribe(CHANNEL, (text) => {
        const batch: Batch = JSON.parse(text);
        for (const watcher of this.#watchers) watcher(batch);
      })
      .catch((error) => {
        this.#listening = undefined;
        throw error;
      });
    await this.#listening;
    const watcher = ([topic, audience]: Batch): void => {
      const hearsAll = isAdmin(principal) && !PRIVATE.includes(topic);
      if (hearsAll || audience.includes(EVERYONE) || audience.includes(principal.id)) listener(topic);
    };
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }

  async #publish(topic: Topic): Promise<void> {
    const batch: Batch = [topic, [...(this.#pending.get(topic) ?? [])]];
    this.#pending.delete(topic);
    try {
      await this.#store.publish(CHANNEL, JSON.stringify(batch));
    } catch {
      // The store reports its own outages. The pages on this replica can still be told.
      for (const watcher of this.#watchers) watcher(batch);
    }
  }
}
