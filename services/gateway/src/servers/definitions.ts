import { createRequire } from "node:module";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "@toolyard/base";
import {
  ConfigError,
  defaultServers,
  formatProblem,
  readServers,
  type ServerEntry,
  watchFile,
} from "@toolyard/config";
import type { Store } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import type { Nodes } from "../nodes/nodes.ts";
import { Edits } from "./edits.ts";
import type { Entry } from "./server.ts";
import type { Servers } from "./servers.ts";
import type { StoredServers } from "./stored-servers.ts";

export interface DefinitionsOptions {
  path: string;
  /** Takes the API's edits, and makes the file read-only. */
  stored?: StoredServers;
  /** Absent where the gateway only carries a node's own servers. */
  nodes?: Nodes;
  servers: Servers;
  store: Store;
  log: Logger;
}

/** Keeps the servers in step with their definitions, in `mcp.json`, the settings and the store. */
export class Definitions {
  /** Whether the bundled default is served, for want of any definitions. */
  servesDefault = false;
  /** While another replica's edit is being applied. A request waits for it, so that its client sees its own edit. */
  catchingUp: Promise<void> | undefined;
  readonly edits: Edits;
  readonly #options: DefinitionsOptions;
  /** From the last good reading of the file. Undefined while there is none. */
  #inFile: ServerEntry[] | undefined;
  #applied: Entry[] | undefined;
  #loading: Promise<unknown> = Promise.resolve();
  #reported = new Set<string>();
  #clashes = new Set<string>();
  #queuedCatchUp: Promise<void> | undefined;

  constructor(options: DefinitionsOptions) {
    this.#options = options;
    this.edits = new Edits(this, options);
  }

  /** Rejects, and leaves the servers as they are, if the file cannot be read as a whole. */
  load(): Promise<void> {
    return this.#inTurn(async () => {
      await this.#readFile();
      await this.#apply();
    });
  }

  async watch(): Promise<() => void> {
    const { path, stored, nodes, log } = this.#options;
    const stopFile = watchFile(path, () => {
      this.load().catch((error) =>
        log.error(`${messageOf(error)} The last good configuration stays in use.`),
      );
    });
    // The store reports its own outages, and the next poll tries again.
    const apply = (): Promise<void> => this.catchUp().catch(() => {});
    const hurry = (): void => {
      const applying = apply().then(() => {
        if (this.catchingUp === applying) this.catchingUp = undefined;
      });
      this.catchingUp = applying;
    };
    const stops = [stopFile, await stored?.list.watch(hurry, apply), await nodes?.list.watch(hurry, apply)];
    return () => {
      for (const stop of stops) stop?.();
    };
  }

  /** Applies what is in the store now. All who ask while one reading runs share the next. */
  catchUp(): Promise<void> {
    this.#queuedCatchUp ??= this.#inTurn(() => {
      this.#queuedCatchUp = undefined;
      return this.#apply();
    });
    return this.#queuedCatchUp;
  }

  /** Applies the same definitions again, for when the rules of what may be started have changed. */
  reapply(): Promise<void> {
    return this.#inTurn(() => {
      this.#applied = undefined;
      return this.#apply();
    });
  }

  isInFile(name: string): boolean {
    return this.#inFile?.some((entry) => entry.name === name) ?? false;
  }

  /** One at a time, so that an older reading is never applied after a newer one. */
  #inTurn(work: () => Promise<void>): Promise<void> {
    const loading = this.#loading.then(work);
    this.#loading = loading.catch(() => {});
    return loading;
  }

  async #readFile(): Promise<void> {
    const { path, log } = this.#options;
    const file = await readServers(path);
    // Editors and deployments replace a file by removing it first.
    if (!file && this.#inFile) throw new ConfigError(`${path} is gone.`);
    this.#inFile = file?.entries;
    this.#applied = undefined;
    const reported = this.#reported;
    this.#reported = new Set(file?.problems.map(formatProblem));
    for (const problem of file?.problems ?? []) {
      const text = formatProblem(problem);
      if (!reported.has(text)) log[problem.severity === "error" ? "error" : "warn"](text);
    }
  }

  /** The file's servers come first, and hide stored ones of the same name. */
  async #apply(): Promise<void> {
    const { stored, servers } = this.#options;
    const inFile = this.#inFile ?? [];
    const added = ((await stored?.read()) ?? []).filter(
      ({ name }) => !inFile.some((entry) => entry.name === name),
    );
    this.servesDefault = !this.#inFile && added.length === 0;
    const own = this.servesDefault ? defaultServers(filesystemServerScript()).entries : [...inFile, ...added];
    const entries = [...own, ...(await this.#nodesBeside(own))];
    if (isDeepStrictEqual(entries, this.#applied)) return;
    await servers.apply(entries);
    this.#applied = entries;
  }

  /** A file can be given a node's name without our being asked. The server then has it, since an admin wrote it. */
  async #nodesBeside(own: ServerEntry[]): Promise<Entry[]> {
    const { nodes, log } = this.#options;
    const taken = new Set(own.map(({ name }) => name));
    const all = (await nodes?.entries()) ?? [];
    const clashes = new Set(all.map(({ name }) => name).filter((name) => taken.has(name)));
    for (const name of clashes) {
      if (!this.#clashes.has(name))
        log.error(`Node "${name}" is not mounted, because a server has its name.`);
    }
    this.#clashes = clashes;
    return all.filter(({ name }) => !taken.has(name));
  }
}

function filesystemServerScript(): string {
  return createRequire(import.meta.url).resolve("@modelcontextprotocol/server-filesystem/dist/index.js");
}
