import { createRequire } from "node:module";
import { isDeepStrictEqual } from "node:util";
import { Failure, messageOf, stopAll } from "@toolyard/base";
import {
  ConfigError,
  defaultServers,
  formatProblem,
  readServers,
  type ServerEntry,
  watchFile,
} from "@toolyard/config";
import type { Dial } from "@toolyard/http-client";
import type { Store } from "@toolyard/store";
import type { Logger } from "@toolyard/telemetry";
import type { ServerOrNodeEntry } from "../state/server.ts";
import type { Servers } from "../state/servers.ts";
import type { StoredServers } from "./stored-servers.ts";

/** Changes are announced. This bounds how long an announcement that was lost in an outage can matter. */
const POLL_MS = 5000;

export interface ServerLoaderOptions {
  path: string;
  /** With Redis, the API's edits go here and the file is read-only. */
  stored?: StoredServers;
  servers: Servers;
  store: Store;
  log: Logger;
}

/** Gives the loader entries that are served beside those of `mcp.json`. */
export interface EntrySource {
  entries(): Promise<ServerOrNodeEntry[]>;
  /** The store's channel on which changes are announced. */
  channel: string;
}

export interface NodeSource extends EntrySource {
  /** Opens a stream to a reverse node. */
  dial: Dial;
}

/** Keeps the servers in step with their definitions, in `mcp.json`, the settings and the store. */
export class ServerLoader {
  /** Whether the bundled default server is served, because no server is defined. */
  servesDefault = false;
  /** Set while another replica's edit is applied. Requests wait for it, so that a client sees its own edit. */
  catchingUp: Promise<void> | undefined;
  nodes: NodeSource | undefined;
  savedScripts: EntrySource | undefined;
  /** Features add listeners here, which are called after each good reading of the file. */
  readonly fileListeners: Array<(entries: ServerEntry[]) => void> = [];
  readonly #options: ServerLoaderOptions;
  /** The entries from the last good reading of the file, if there is a file. */
  #inFile: ServerEntry[] | undefined;
  #applied: ServerOrNodeEntry[] | undefined;
  #loading: Promise<unknown> = Promise.resolve();
  #reported = new Set<string>();
  #clashes = new Set<string>();
  #queuedCatchUp: Promise<void> | undefined;

  constructor(options: ServerLoaderOptions) {
    this.#options = options;
  }

  /** Rejects, and leaves the servers as they are, if the file cannot be read as a whole. */
  load(): Promise<void> {
    return this.#serialised(async () => {
      await this.#readFile();
      await this.#apply();
    });
  }

  async watch(): Promise<() => void> {
    const { path, stored, store, log } = this.#options;
    const stopFile = watchFile(path, () => {
      this.load().catch((error) =>
        log.error(`${messageOf(error)} The last good configuration stays in use.`),
      );
    });
    // The store reports its own outages, and the next poll tries again.
    const apply = (): Promise<void> => this.catchUp().catch(() => {});
    const onEdit = (): void => {
      const applying = apply().then(() => {
        if (this.catchingUp === applying) this.catchingUp = undefined;
      });
      this.catchingUp = applying;
    };
    const sources = [stored, this.nodes, this.savedScripts];
    const stops = await Promise.all(
      sources.map((source) => source && store.subscribe(source.channel, onEdit)),
    );
    const poll = setInterval(apply, POLL_MS).unref();
    return stopAll(stopFile, ...stops, () => clearInterval(poll));
  }

  /** Applies what is in the store now. Callers who ask during one reading share the next. */
  catchUp(): Promise<void> {
    this.#queuedCatchUp ??= this.#serialised(() => {
      this.#queuedCatchUp = undefined;
      return this.#apply();
    });
    return this.#queuedCatchUp;
  }

  /** Applies the same definitions again, after a change in which servers may be started. */
  reapply(): Promise<void> {
    return this.#serialised(() => {
      this.#applied = undefined;
      return this.#apply();
    });
  }

  async dialNode(hostname: string): ReturnType<Dial> {
    if (this.nodes) return this.nodes.dial(hostname);
    throw new Failure("unavailable", "This gateway mounts no nodes.");
  }

  isInFile(name: string): boolean {
    return this.#inFile?.some((entry) => entry.name === name) ?? false;
  }

  /** Runs one reading at a time, so that an older one is never applied after a newer one. */
  #serialised(work: () => Promise<void>): Promise<void> {
    const loading = this.#loading.then(work);
    this.#loading = loading.catch(() => {});
    return loading;
  }

  async #readFile(): Promise<void> {
    const { path, log } = this.#options;
    const file = await readServers(path, Boolean(this.#inFile?.length));
    // Editors and deployments replace a file by removing it first.
    if (!file && this.#inFile) throw new ConfigError(`${path} is gone.`);
    this.#inFile = file?.entries;
    for (const listener of this.fileListeners) listener(file?.entries ?? []);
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
    const others = await Promise.all([this.nodes?.entries() ?? [], this.savedScripts?.entries() ?? []]);
    const entries = this.#withFreeNames(own, others.flat());
    if (isDeepStrictEqual(entries, this.#applied)) return;
    await servers.apply(entries);
    this.#applied = entries;
  }

  /** An admin can give a server in the file the name of a node, or that of the saved scripts. The server then wins. */
  #withFreeNames(own: ServerEntry[], others: ServerOrNodeEntry[]): ServerOrNodeEntry[] {
    const byName = new Map<string, ServerOrNodeEntry>(own.map((entry) => [entry.name, entry]));
    const clashes = new Set<string>();
    for (const entry of others) {
      const { name, node } = entry;
      if (!byName.has(name)) byName.set(name, entry);
      else if (node) clashes.add(`Node "${name}" is not mounted, because a server has its name.`);
      else clashes.add(`The saved scripts are not served, because a server or node is named "${name}".`);
    }
    for (const clash of clashes) if (!this.#clashes.has(clash)) this.#options.log.error(clash);
    this.#clashes = clashes;
    return [...byName.values()];
  }
}

function filesystemServerScript(): string {
  return createRequire(import.meta.url).resolve("@modelcontextprotocol/server-filesystem/dist/index.js");
}
