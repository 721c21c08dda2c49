import { createHmac, hash, randomBytes, randomUUID } from "node:crypto";
import { idleTurn } from "@toolyard/base";
import { type Evidence, type SearchHistory, weightAt, withSearch } from "@toolyard/catalog";
import { Collection, requireRoom, type Sealer, type Store, UNCHANGED, Vault } from "@toolyard/store";
import type { Principal } from "../../../core/identity/principal.ts";
import { EvidenceCopy, type StoredEvidence } from "./evidence-copy.ts";

/** The name of the collection, and of the channel on which its changes are announced. */
const EVIDENCE = "search-evidence";
const HASH_KEY = "search-hash-key";
/** Changes whenever something is forgotten, which a replica that missed the announcement must not go on using. */
const FORGOTTEN = "search-forgotten";
const KEEP_MS = 365 * 86_400_000;
const SYNC_MS = 60_000;

/** Keeps what searches have taught, sealed, and a copy for this process to search. Nothing is read before the first search. */
export class EvidenceStore {
  readonly #store: Store;
  readonly #vault: Vault;
  readonly #records: Collection<StoredEvidence, "all" | "person">;
  readonly #sender = randomUUID();
  #hashKey: string | undefined;
  #copy = new EvidenceCopy();
  #syncing: Promise<void> | undefined;
  #synced: { at: number; forgotten?: string } | undefined;

  constructor(store: Store, sealer: Sealer) {
    this.#store = store;
    this.#vault = new Vault(store, sealer);
    this.#records = new Collection<StoredEvidence, "all" | "person">(store, {
      name: EVIDENCE,
      sealWith: sealer,
      idOf,
      timeOf: ({ updatedAt }) => updatedAt,
      indexes: { all: () => "", person: ({ person }) => person },
      expiresAt: ({ updatedAt }) => updatedAt + KEEP_MS,
    });
  }

  get history(): SearchHistory {
    return this.#copy.history;
  }

  async listen(): Promise<void> {
    await this.#store.subscribe(EVIDENCE, async (message) => {
      const { sender, id, forgotten } = JSON.parse(message);
      if (sender === this.#sender || !(this.#synced || this.#syncing)) return;
      if (id) this.#copy.set(id, await this.#records.get(id));
      else for (const each of forgotten) this.#copy.set(each, undefined);
    });
  }

  /** The key is the gateway's own, so a list of likely words does not show what a hash stands for. */
  async hashesOf(terms: string[]): Promise<number[]> {
    const fresh = (): string => randomBytes(32).toString("base64");
    this.#hashKey ??=
      (await this.#vault.change<string>(HASH_KEY, (key) => (key ? UNCHANGED : fresh()))) ?? "";
    const key = this.#hashKey;
    // V8 keeps an integer of 30 bits without allocating it.
    return terms.map((term) => createHmac("sha256", key).update(term).digest().readUInt32BE() >>> 2);
  }

  /** Reads the store if that is due. It resolves at once, unless the copy has never been filled. */
  sync(): Promise<void> | undefined {
    if (!this.#synced || Date.now() - this.#synced.at > SYNC_MS) {
      this.#syncing ??= this.#readChanges().finally(() => {
        this.#syncing = undefined;
      });
      this.#syncing.catch(() => {});
    }
    return this.#synced ? undefined : this.#syncing;
  }

  async add(
    { person, name }: Principal,
    server: string,
    tool: string,
    credits: Array<{ terms: number[]; weight: number }>,
  ): Promise<void> {
    await Promise.all([this.sync(), requireRoom(this.#store, "newWork")]);
    const empty: Evidence = { person, server, tool, searches: 0, terms: [] };
    const evidence = await this.#records.change(idOf(empty), (current) => {
      const updatedAt = Math.max(Date.now(), (current?.updatedAt ?? 0) + 1);
      const start: StoredEvidence = { ...(current ?? empty), name, updatedAt };
      return credits.reduce(
        (sum, { terms, weight }) => withSearch(sum, terms, weight * weightAt(updatedAt)),
        start,
      );
    });
    this.#copy.set(idOf(empty), evidence);
    await this.#announce({ id: idOf(empty) });
    for (let id = this.#copy.oldestInExcess(person); id; id = this.#copy.oldestInExcess(person))
      await this.#delete([id]);
  }

  /** Forgets one person's searches, those under one name, or everyone's. Resolves with the number of records. */
  async forget({ person, name }: { person?: string; name?: string }): Promise<number> {
    const ids: string[] = [];
    for await (const evidence of person
      ? this.#records.find("person", person)
      : this.#records.find("all", ""))
      if (name === undefined || evidence.name === name) ids.push(idOf(evidence));
    for (let at = 0; at < ids.length; at += 100) await this.#delete(ids.slice(at, at + 100));
    if (ids.length > 0) await this.#store.set(FORGOTTEN, randomUUID());
    return ids.length;
  }

  async #delete(ids: string[]): Promise<void> {
    for (const id of ids) {
      await idleTurn();
      await this.#records.delete(id);
      this.#copy.set(id, undefined);
    }
    await this.#announce({ forgotten: ids });
  }

  async #announce(change: { id: string } | { forgotten: string[] }): Promise<void> {
    await this.#store.publish(EVIDENCE, JSON.stringify({ sender: this.#sender, ...change }));
  }

  async #readChanges(): Promise<void> {
    const [at, forgotten] = [Date.now(), await this.#store.get(FORGOTTEN)];
    const last = this.#synced;
    const isWhole = !last || last.forgotten !== forgotten;
    // The first reading fills the copy that is in use, so that searches gain from it as it goes.
    const copy = isWhole && last ? new EvidenceCopy() : this.#copy;
    // Replicas' clocks differ a little, so each reading overlaps the last.
    const after = isWhole ? undefined : this.#records.cursorAt(last.at - SYNC_MS);
    for await (const evidence of this.#records.find("all", "", { after })) copy.set(idOf(evidence), evidence);
    this.#copy = copy;
    this.#synced = { at, forgotten };
  }
}

function idOf({ person, server, tool }: Evidence): string {
  return hash("sha256", JSON.stringify([person, server, tool]), "base64url").slice(0, 22);
}
