import { Failure } from "@toolyard/base";
import {
  parseNewServer,
  readServers,
  removeServer,
  type ServerConfig,
  type ServerEntry,
  setServer,
  unmaskDefinition,
} from "@toolyard/config";
import { withLock } from "@toolyard/store";
import type { Principal } from "../../identity/principal.ts";
import { type Precondition, versionOf } from "../../versions.ts";
import type { ServerLoader, ServerLoaderOptions } from "./server-loader.ts";

const LOCK = "servers-file";

export type ServerEditor = ReturnType<typeof createServerEditor>;

/** Makes the API's changes to servers and nodes, under one lock. A change is in force here when it resolves. */
export function createServerEditor(loader: ServerLoader, options: ServerLoaderOptions) {
  const { path, stored, servers, store } = options;
  /** Features add listeners here. They are called, under the lock, once the API has changed a server in the file. */
  const fileEditListeners: Array<(name: string, entries: ServerEntry[]) => Promise<void>> = [];
  /** Features add listeners here, to remove what they keep for a server that the API has removed. */
  const removalListeners: Array<
    (name: string, config: ServerConfig | undefined, by: Principal) => Promise<void>
  > = [];
  const readFile = async (): Promise<ServerEntry[]> => (await readServers(path))?.entries ?? [];

  /** Gives `use` the file's servers, while no edit through the API is under way. */
  function withFile(use: (entries: ServerEntry[]) => Promise<void>): Promise<void> {
    return withLock(store, LOCK, async () => use(await readFile()));
  }

  /** Makes a change to the nodes, with the servers up to date and nobody else editing either. */
  function editNodes<T>(edit: () => Promise<T>): Promise<T> {
    return withLock(store, LOCK, async () => {
      await loader.catchUp();
      const outcome = await edit();
      await loader.catchUp();
      return outcome;
    });
  }

  /** Resolves with the warnings about the definition. */
  function add(name: string, definition: unknown): Promise<string[]> {
    return editServer(name, (current) => {
      if (current) throw new Failure("conflict", `There is already a server "${name}".`);
      return write(name, unmaskDefinition(definition, undefined));
    });
  }

  /** Adds or replaces a server. Values that are still masked keep what is saved. */
  function put(name: string, definition: unknown, precondition: Precondition): Promise<string[]> {
    return editServer(name, (current) => {
      precondition(currentVersion(name, current));
      return write(name, unmaskDefinition(definition, current?.definition), current?.definition);
    });
  }

  async function remove(name: string, precondition: Precondition, by: Principal): Promise<void> {
    const { config } = await editServer(name, async (current) => {
      precondition(currentVersion(name, current));
      if (current) {
        await (stored?.write(name) ?? removeServer(path, name));
        return current;
      }
      servers.get(name);
      throw new Failure(
        "conflict",
        `"${name}" is the bundled default. It goes when you add a server of your own.`,
      );
    });
    for (const listener of removalListeners) await listener(name, config, by);
  }

  /** The bundled default is saved nowhere, but can be replaced like any other server. */
  function currentVersion(name: string, saved: ServerEntry | undefined): string | undefined {
    const entry = saved ?? (loader.servesDefault ? servers.find(name)?.entry : undefined);
    return entry && versionOf(entry.definition ?? null);
  }

  async function write(name: string, definition: unknown, replaces?: unknown): Promise<string[]> {
    const { warnings } = parseNewServer(name, definition, replaces);
    await (stored?.write(name, definition) ?? setServer(path, name, definition));
    return warnings;
  }

  function editServer<T>(name: string, edit: (current: ServerEntry | undefined) => Promise<T>): Promise<T> {
    const isNamed = (entry: ServerEntry): boolean => entry.name === name;
    return withLock(store, LOCK, async () => {
      if (stored && loader.isInFile(name)) {
        throw new Failure(
          "conflict",
          `Server "${name}" is defined in mcp.json, which is read-only with Redis. Change it there.`,
        );
      }
      const entries = stored ? await stored.read() : await readFile();
      const current = entries.find(isNamed);
      if (!current && (await loader.nodes?.entries())?.some(isNamed)) {
        throw new Failure("conflict", `"${name}" is a node, and servers and nodes share their names.`);
      }
      if (servers.find(name)?.entry.manifest)
        throw new Failure(
          "conflict",
          `"${name}" holds the saved scripts. Change them with "toolyard script".`,
        );
      const outcome = await edit(current);
      for (const listener of stored ? [] : fileEditListeners) await listener(name, await readFile());
      await (stored ? loader.catchUp() : loader.load());
      return outcome;
    });
  }

  return { editNodes, add, put, remove, withFile, fileEditListeners, removalListeners };
}
