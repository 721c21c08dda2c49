import { createRequire } from "node:module";
import { isDeepStrictEqual } from "node:util";
import {
  ConfigError,
  defaultServers,
  formatProblem,
  parseServer,
  readServers,
  removeServer,
  type ServerEntry,
  setServer,
  unmaskDefinition,
  watchFile,
} from "@toolyard/config";
import { Failure, messageOf } from "@toolyard/protocol";
import { type Store, withLock } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import type { Nodes } from "../nodes/nodes.ts";
import type { Entry } from "./server.ts";
import type { Servers } from "./servers.ts";
import type { StoredServers } from "./stored-servers.ts";

const LOCK = "servers-file";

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

/** Keeps the servers in step with their definitions, in `mcp.json`, the settings and the store, and makes the API's edits. */
export class Definitions {
  /** Whether the bundled default is served, for want of any definitions. */
  servesDefault = false;
  /** While another replica's edit is being applied. A request waits for it, so that its client sees its own edit. */
  catchingUp: Promise<void> | undefined;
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

  /** Makes a change to the nodes, with the servers up to date and nobody else editing either. */
  editNodes<T>(edit: () => Promise<T>): Promise<T> {
    return withLock(this.#options.store, LOCK, async () => {
      await this.catchUp();
      const outcome = await edit();
      await this.catchUp();
      return outcome;
    });
  }

  /** Resolves with the warnings that the definition drew. */
  add(name: string, definition: unknown): Promise<string[]> {
    return this.#edit(name, (current) => {
      if (current) throw new Failure("conflict", `There is already a server "${name}".`);
      return this.#write(name, unmaskDefinition(definition, undefined));
    });
  }

  /** Adds or replaces a server. Values that are still masked keep what is saved. */
  put(name: string, definition: unknown): Promise<string[]> {
    return this.#edit(name, (current) =>
      this.#write(name, unmaskDefinition(definition, current?.definition)),
    );
  }

  remove(name: string): Promise<void> {
    const { path, stored, servers } = this.#options;
    return this.#edit(name, async (current) => {
      if (current) return void (await (stored?.write(name) ?? removeServer(path, name)));
      servers.get(name);
      throw new Failure(
        "conflict",
        `"${name}" is the bundled default. It goes when you add a server of your own.`,
      );
    });
  }

  async #write(name: string, definition: unknown): Promise<string[]> {
    const { path, stored } = this.#options;
    const { warnings } = parseServer(name, definition);
    await (stored?.write(name, definition) ?? setServer(path, name, definition));
    return warnings;
  }

  #edit<T>(name: string, edit: (current: ServerEntry | undefined) => Promise<T>): Promise<T> {
    const { path, stored, nodes, store } = this.#options;
    const isNamed = (entry: ServerEntry): boolean => entry.name === name;
    return withLock(store, LOCK, async () => {
      if (stored && this.#inFile?.some(isNamed)) {
        throw new Failure(
          "conflict",
          `Server "${name}" is defined in mcp.json, which is read-only with Redis. Change it there.`,
        );
      }
      const entries = stored ? await stored.read() : (await readServers(path))?.entries;
      const current = entries?.find(isNamed);
      if (!current && (await nodes?.entries())?.some(isNamed)) {
        throw new Failure("conflict", `"${name}" is a node, and servers and nodes share their names.`);
      }
      const outcome = await edit(current);
      await (stored ? this.catchUp() : this.load());
      return outcome;
    });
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
