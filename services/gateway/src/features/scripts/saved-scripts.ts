import { Failure } from "@toolyard/base";
import { suggest } from "@toolyard/catalog";
import { localServer, type SavedScript, type Settings } from "@toolyard/config";
import { Collection, type Sealer, type Store } from "@toolyard/store";
import type { EntrySource } from "../../core/servers/loading/server-loader.ts";
import type { ServerOrNodeEntry } from "../../core/servers/state/server.ts";
import { type Precondition, versionOf } from "../../core/versions.ts";

/** The name of the server, the collection and the channel. */
export const SCRIPTS = "scripts";
const MAX_STORED = 200;

export interface NamedScript extends SavedScript {
  name: string;
  source: "settings" | "api";
}

/** The scripts from the settings and from the API, which are served as one local server. The settings win where both have a name. */
export class SavedScripts implements EntrySource {
  readonly channel = SCRIPTS;
  readonly #store: Store;
  readonly #settings: Pick<Settings, "scripts">;
  readonly #stored: Collection<NamedScript, "all">;
  #copy = { revision: 0, configured: new Map<string, SavedScript>(), byName: new Map<string, NamedScript>() };
  #entries: ServerOrNodeEntry[] = [];

  constructor(store: Store, sealer: Sealer, settings: Pick<Settings, "scripts">) {
    this.#store = store;
    this.#settings = settings;
    this.#stored = new Collection<NamedScript, "all">(store, {
      name: SCRIPTS,
      sealWith: sealer,
      idOf: ({ name }) => name,
      timeOf: () => 0,
      indexes: { all: () => "" },
    });
  }

  /** The scripts as the loader last read them. */
  all(): NamedScript[] {
    return [...this.#copy.byName.values()];
  }

  get(name: string): NamedScript {
    const { byName } = this.#copy;
    const script = byName.get(name);
    if (script) return script;
    throw new Failure("not_found", `There is no saved script "${name}".${suggest(name, byName.keys())}`);
  }

  async entries(): Promise<ServerOrNodeEntry[]> {
    // Every gateway polls this, so the scripts are read only after a change.
    const [revision, configured] = [await this.#stored.revision(), this.#settings.scripts];
    if (revision === this.#copy.revision && configured === this.#copy.configured) return this.#entries;
    const byName = new Map<string, NamedScript>();
    for (const [name, script] of configured) byName.set(name, { name, source: "settings", ...script });
    for (const script of revision === 0 ? [] : await this.#stored.all("all", ""))
      if (!byName.has(script.name)) byName.set(script.name, script);
    this.#copy = { revision, configured, byName };
    this.#entries = byName.size > 0 ? [entryOf(this.all())] : [];
    return this.#entries;
  }

  /** With no script, removes the one of that name. */
  async replace(name: string, script: SavedScript | undefined, precondition: Precondition): Promise<void> {
    if (this.#settings.scripts.has(name))
      throw new Failure("conflict", `Script "${name}" is in config.yaml. Change it there.`);
    const isFull = (await this.#stored.count("all", "")) >= MAX_STORED;
    await this.#stored.change(name, (current) => {
      precondition(current && versionOf(current));
      if (current || !isFull) return script && { name, source: "api", ...script };
      throw new Failure("conflict", `The limit of ${MAX_STORED} saved scripts is reached. Remove one first.`);
    });
    await this.#store.publish(SCRIPTS, "");
  }
}

function entryOf(scripts: NamedScript[]): ServerOrNodeEntry {
  const tools = scripts.map(({ name, description, input_schema: inputSchema, read_only: readOnlyHint }) => ({
    name,
    description,
    inputSchema,
    annotations: { readOnlyHint },
  }));
  return {
    name: SCRIPTS,
    definition: undefined,
    config: localServer(SCRIPTS, "The team's saved scripts"),
    manifest: { era: "modern", capabilities: { tools: {} }, tools, warnings: [] },
  };
}
