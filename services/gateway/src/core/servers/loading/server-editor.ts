import { Failure } from "@toolyard/base";
import {
  parseServer,
  readServers,
  removeServer,
  type ServerEntry,
  setServer,
  unmaskDefinition,
} from "@toolyard/config";
import { withLock } from "@toolyard/store";
import type { ServerLoader, ServerLoaderOptions } from "./server-loader.ts";

const LOCK = "servers-file";

/** Makes the API's changes to servers and nodes, under one lock. A change is in force here when it resolves. */
export class ServerEditor {
  readonly #loader: ServerLoader;
  readonly #options: ServerLoaderOptions;

  constructor(loader: ServerLoader, options: ServerLoaderOptions) {
    this.#loader = loader;
    this.#options = options;
  }

  /** Makes a change to the nodes, with the servers up to date and nobody else editing either. */
  editNodes<T>(edit: () => Promise<T>): Promise<T> {
    return withLock(this.#options.store, LOCK, async () => {
      await this.#loader.catchUp();
      const outcome = await edit();
      await this.#loader.catchUp();
      return outcome;
    });
  }

  /** Resolves with the warnings about the definition. */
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
    const { path, stored, store } = this.#options;
    const isNamed = (entry: ServerEntry): boolean => entry.name === name;
    return withLock(store, LOCK, async () => {
      if (stored && this.#loader.isInFile(name)) {
        throw new Failure(
          "conflict",
          `Server "${name}" is defined in mcp.json, which is read-only with Redis. Change it there.`,
        );
      }
      const entries = stored ? await stored.read() : (await readServers(path))?.entries;
      const current = entries?.find(isNamed);
      if (!current && (await this.#loader.nodes?.entries())?.some(isNamed)) {
        throw new Failure("conflict", `"${name}" is a node, and servers and nodes share their names.`);
      }
      const outcome = await edit(current);
      await (stored ? this.#loader.catchUp() : this.#loader.load());
      return outcome;
    });
  }
}
