import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";

/** An affinity holds a session's id, so workers know callers by a digest of it. */
export class Aliases {
  readonly #affinities = new LRUCache<string, string>({ max: 10_000 });

  of(affinity: string): string {
    return hash("sha256", affinity, "base64url");
  }

  /** The work under its caller's alias. A caller with a `session` is remembered, for its server's logs. */
  disguise<Work extends { affinity: string; server: { isolation: string } }>(work: Work): Work {
    const affinity = this.of(work.affinity);
    if (work.server.isolation === "session") this.#affinities.set(affinity, work.affinity);
    return { ...work, affinity };
  }

  affinityOf(alias: string): string | undefined {
    return this.#affinities.get(alias);
  }
}
