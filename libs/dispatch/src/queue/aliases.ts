import { conversationIdOf, keepsConnection, type Usage } from "@toolyard/upstream";
import { LRUCache } from "lru-cache";

/** An affinity holds a session's id, so workers know callers by a digest of it. */
export class Aliases {
  readonly #affinities = new LRUCache<string, string>({ max: 10_000 });

  /** The work under its caller's alias. A caller who keeps a connection is remembered, for its server's logs. */
  disguise<Work extends Usage>(work: Work): Work {
    const affinity = conversationIdOf(work.affinity);
    if (keepsConnection(work)) this.#affinities.set(affinity, work.affinity);
    return { ...work, affinity };
  }

  affinityOf(alias: string): string | undefined {
    return this.#affinities.get(alias);
  }
}
