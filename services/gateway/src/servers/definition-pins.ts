import { Failure, storedJson } from "@toolyard/base";
import { isServed } from "@toolyard/catalog";
import type { ServerConfig } from "@toolyard/config";
import { type Store, update } from "@toolyard/store";
import { EVERYONE } from "../access/keyrings.ts";
import { type Accepted, type Definition, definitionOf, idOf } from "./held-tools.ts";

const CHANNEL = "definitions-accepted";
/** A server may describe one tool differently to each person who has signed in. */
const MAX_VERSIONS = 50;
/** The holder of what a server has added within any conversation. */
const CONVERSATIONS = "(conversations)";
const MAX_HELD_IN_CONVERSATIONS = 200;

interface Pinned {
  /** Oldest first. */
  accepted: Definition[];
  /** `holders` are those to whom the server shows it now; "" is whoever has no credentials. */
  held: Array<{
    definition: Definition;
    holders: string[];
    /** Whether the server's other era has another definition under the same name. */
    hasTwin?: boolean;
  }>;
}

export interface Held {
  /** Of this very definition, so that accepting it cannot accept a later one. */
  id: string;
  name: string;
  before?: Definition;
  after: Definition;
}

/** What each server with `pin_definitions` is accepted to say of its tools. It goes by name, so it outlasts an upgrade. */
export class DefinitionPins {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  async acceptedOf(server: ServerConfig): Promise<Accepted | undefined> {
    const pinned = parse(await this.#store.get(keyOf(server)));
    return pinned && new Set(pinned.accepted.map(idOf));
  }

  /** Notes what a server has just listed. The first tools that it ever lists are accepted. */
  async see(server: ServerConfig, tools: unknown[]): Promise<void> {
    const holder = server.credentials?.holder ?? "";
    const listed = new Map(tools.map(definitionOf).map((definition) => [idOf(definition), definition]));
    const names = [...listed.values()].map(({ name }) => name);
    await this.#change(server, (pinned = { accepted: [...listed.values()], held: [] }) => {
      const accepted = new Set(pinned.accepted.map(idOf));
      const held = new Map(
        pinned.held.map((one) => [
          idOf(one.definition),
          { ...one, holders: one.holders.filter((other) => other !== holder) },
        ]),
      );
      for (const [id, definition] of listed) {
        if (accepted.has(id)) continue;
        const hasTwin = names.indexOf(definition.name) !== names.lastIndexOf(definition.name) || undefined;
        held.set(id, { definition, holders: [...(held.get(id)?.holders ?? []), holder], hasTwin });
      }
      return { ...pinned, held: [...held.values()].filter(({ holders }) => holders.length > 0) };
    });
  }

  /** Notes the tools on one conversation's connection. Only the latest that are not accepted are remembered. */
  async seeInConversation(server: ServerConfig, tools: unknown[]): Promise<void> {
    await this.#change(server, (pinned) => {
      if (!pinned) return undefined;
      const known = new Set(
        [...pinned.accepted, ...pinned.held.map(({ definition }) => definition)].map(idOf),
      );
      const added = tools
        .map(definitionOf)
        .filter((definition) => !known.has(idOf(definition)))
        .map((definition) => ({ definition, holders: [CONVERSATIONS] }));
      const isOurs = ({ holders }: Pinned["held"][number]): boolean => holders.join() === CONVERSATIONS;
      const ours = [...pinned.held.filter(isOurs), ...added].slice(-MAX_HELD_IN_CONVERSATIONS);
      return { ...pinned, held: [...pinned.held.filter((one) => !isOurs(one)), ...ours] };
    });
  }

  async heldOf(server: ServerConfig): Promise<Held[]> {
    const { accepted = [], held = [] } =
      (server.pinsDefinitions && parse(await this.#store.get(keyOf(server)))) || {};
    const latest = new Map(accepted.map((definition) => [definition.name, definition]));
    return held
      .map(({ definition: after }) => ({
        id: idOf(after),
        name: after.name,
        before: latest.get(after.name),
        after,
      }))
      .filter(({ name }) => isServed(server, name));
  }

  async accept(server: ServerConfig, ids: string[]): Promise<void> {
    await this.#change(server, (pinned) => [...new Set(ids)].reduce(withAccepted, pinned));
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
    change: (pinned: Pinned | undefined) => Pinned | undefined,
  ): Promise<void> {
    await update(this.#store, keyOf(server), (stored) => storedJson.stringify(change(parse(stored))));
  }
}

function withAccepted(pinned: Pinned | undefined, id: string): Pinned {
  const one = pinned?.held.find(({ definition }) => idOf(definition) === id);
  if (!pinned || !one)
    throw new Failure("conflict", `No held tool has the id "${id}". It may have changed again.`);
  const isOther = ({ name }: Definition): boolean => name !== one.definition.name;
  const isOneOfSeveral = one.hasTwin || one.holders.some((holder) => holder !== "" && holder !== EVERYONE);
  const versions = isOneOfSeveral
    ? pinned.accepted.filter((old) => !isOther(old)).slice(1 - MAX_VERSIONS)
    : [];
  return {
    accepted: [...pinned.accepted.filter(isOther), ...versions, one.definition],
    held: pinned.held.filter((other) => other !== one),
  };
}

/** A member chooses a node's name, and must not leave pins behind for whoever has it next. */
function keyOf(server: ServerConfig): string {
  return server.node && "url" in server
    ? `node-definitions:${server.name} ${server.url}`
    : `definitions:${server.name}`;
}

function parse(stored: string | undefined): Pinned | undefined {
  return stored === undefined ? undefined : storedJson.parse(stored);
}
