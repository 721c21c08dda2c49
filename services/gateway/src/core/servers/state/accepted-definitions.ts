import { Failure, storedJson } from "@toolyard/base";
import { isServed } from "@toolyard/catalog";
import type { ServerConfig } from "@toolyard/config";
import { type Store, update } from "@toolyard/store";
import { EVERYONE } from "../../identity/keyrings.ts";
import { type AcceptedIds, definitionId, definitionOf, type ToolDefinition } from "./held-tools.ts";

const CHANNEL = "definitions-accepted";
/** A server may describe one tool differently to each person who has signed in. */
const MAX_VERSIONS = 50;
/** The entry in `holders` for a tool that a server added within a conversation. */
const CONVERSATIONS = "(conversations)";
const MAX_HELD_IN_CONVERSATIONS = 200;

interface StoredDefinitions {
  /** Oldest first. */
  accepted: ToolDefinition[];
  /** `holders` are the credential holders who are shown the tool now. "" means callers with no credentials. */
  held: Array<{
    definition: ToolDefinition;
    holders: string[];
    /** Whether the server's other era has another definition under the same name. */
    hasTwin?: boolean;
  }>;
}

export interface HeldTool {
  /** Identifies this exact definition, so that accepting it cannot accept a later one. */
  id: string;
  name: string;
  before?: ToolDefinition;
  after: ToolDefinition;
}

/** The accepted tools of each server with `pin_definitions`. They are kept by server name, across upgrades. */
export class AcceptedDefinitions {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  async acceptedOf(server: ServerConfig): Promise<AcceptedIds | undefined> {
    const saved = parse(await this.#store.get(keyOf(server)));
    return saved && new Set(saved.accepted.map(definitionId));
  }

  /** Records the tools that a server has just listed. Its very first list is accepted. */
  async recordListed(server: ServerConfig, tools: unknown[]): Promise<void> {
    const holder = server.credentials?.holder ?? "";
    const listed = new Map(
      tools.map(definitionOf).map((definition) => [definitionId(definition), definition]),
    );
    const names = [...listed.values()].map(({ name }) => name);
    await this.#change(server, (saved = { accepted: [...listed.values()], held: [] }) => {
      const accepted = new Set(saved.accepted.map(definitionId));
      const held = new Map(
        saved.held.map((one) => [
          definitionId(one.definition),
          { ...one, holders: one.holders.filter((other) => other !== holder) },
        ]),
      );
      for (const [id, definition] of listed) {
        if (accepted.has(id)) continue;
        const hasTwin = names.indexOf(definition.name) !== names.lastIndexOf(definition.name) || undefined;
        held.set(id, { definition, holders: [...(held.get(id)?.holders ?? []), holder], hasTwin });
      }
      return { ...saved, held: [...held.values()].filter(({ holders }) => holders.length > 0) };
    });
  }

  /** Records the tools that a server listed within one conversation. Of the held ones, only the latest are kept. */
  async recordListedInConversation(server: ServerConfig, tools: unknown[]): Promise<void> {
    await this.#change(server, (saved) => {
      if (!saved) return undefined;
      const known = new Set(
        [...saved.accepted, ...saved.held.map(({ definition }) => definition)].map(definitionId),
      );
      const added = tools
        .map(definitionOf)
        .filter((definition) => !known.has(definitionId(definition)))
        .map((definition) => ({ definition, holders: [CONVERSATIONS] }));
      const isOurs = ({ holders }: StoredDefinitions["held"][number]): boolean =>
        holders.join() === CONVERSATIONS;
      const ours = [...saved.held.filter(isOurs), ...added].slice(-MAX_HELD_IN_CONVERSATIONS);
      return { ...saved, held: [...saved.held.filter((one) => !isOurs(one)), ...ours] };
    });
  }

  async heldOf(server: ServerConfig): Promise<HeldTool[]> {
    const { accepted = [], held = [] } =
      (server.pinsDefinitions && parse(await this.#store.get(keyOf(server)))) || {};
    const latest = new Map(accepted.map((definition) => [definition.name, definition]));
    return held
      .map(({ definition: after }) => ({
        id: definitionId(after),
        name: after.name,
        before: latest.get(after.name),
        after,
      }))
      .filter(({ name }) => isServed(server, name));
  }

  async accept(server: ServerConfig, ids: string[]): Promise<void> {
    await this.#change(server, (saved) => [...new Set(ids)].reduce(withAccepted, saved));
    await this.#store.publish(CHANNEL, server.name);
  }

  forget(server: ServerConfig): Promise<void> {
    return this.#store.delete(keyOf(server));
  }

  async onAccepted(listener: (server: string) => unknown): Promise<void> {
    await this.#store.subscribe(CHANNEL, listener);
  }

  async #change(
    server: ServerConfig,
    change: (saved: StoredDefinitions | undefined) => StoredDefinitions | undefined,
  ): Promise<void> {
    await update(this.#store, keyOf(server), (stored) => storedJson.stringify(change(parse(stored))));
  }
}

function withAccepted(saved: StoredDefinitions | undefined, id: string): StoredDefinitions {
  const one = saved?.held.find(({ definition }) => definitionId(definition) === id);
  if (!saved || !one)
    throw new Failure("conflict", `No held tool has the id "${id}". It may have changed again.`);
  const isOther = ({ name }: ToolDefinition): boolean => name !== one.definition.name;
  const isOneOfSeveral = one.hasTwin || one.holders.some((holder) => holder !== "" && holder !== EVERYONE);
  const versions = isOneOfSeveral
    ? saved.accepted.filter((old) => !isOther(old)).slice(1 - MAX_VERSIONS)
    : [];
  return {
    accepted: [...saved.accepted.filter(isOther), ...versions, one.definition],
    held: saved.held.filter((other) => other !== one),
  };
}

/** A member chooses a node's name, so a later node of that name must not inherit its accepted tools. */
function keyOf(server: ServerConfig): string {
  return server.node && "url" in server
    ? `node-definitions:${server.name} ${server.url}`
    : `definitions:${server.name}`;
}

function parse(stored: string | undefined): StoredDefinitions | undefined {
  return stored === undefined ? undefined : storedJson.parse(stored);
}
