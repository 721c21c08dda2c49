import { type Listing, toListing } from "@toolyard/catalog";
import type { ServerConfig, ServerEntry } from "@toolyard/config";
import type { ServerManifest } from "@toolyard/upstream";
import type { Node } from "../nodes/node.ts";
import { type Accepted, vet } from "./held-tools.ts";
import type { Tracker } from "./tracker.ts";

export const SERVER_STATES = [
  "ready",
  "starting",
  "idle",
  "down",
  "skipped",
  "invalid",
  "disabled",
  "sign-in needed",
  "secret needed",
] as const;

export type ServerState = (typeof SERVER_STATES)[number];

export type Lock = Extract<ServerState, `${string} needed`>;

export type Entry = ServerEntry & { node?: Node };

/** Why an entry is not served. */
export interface Excuse {
  state: "skipped" | "invalid" | "disabled" | "secret needed";
  error?: string;
}

interface Reading {
  offer: ServerManifest;
  accepted: Accepted | undefined;
  listing: Listing;
  held: string[];
  warnings: string[];
}

/** One entry of the configuration, served or not, and what is known of it now. */
export class Server {
  readonly entry: Entry;
  readonly tracker: Tracker | undefined;
  readonly #standing: Tracker | Excuse;
  readonly #offer: ServerManifest | undefined;
  readonly #withOffer = new WeakMap<ServerManifest, Server>();
  #reading: Reading | undefined;
  #standIn: Listing | undefined;

  constructor(entry: Entry, standing: Tracker | Excuse, offer?: ServerManifest) {
    this.entry = entry;
    this.#offer = offer;
    this.#standing = standing;
    this.tracker = "refresh" in standing ? standing : undefined;
  }

  get name(): string {
    return this.entry.name;
  }

  get state(): ServerState {
    return this.#standing.state;
  }

  get error(): string | undefined {
    return this.#standing.error;
  }

  /** What the caller must do before it can be used. */
  get lock(): Lock | undefined {
    const { state } = this;
    return state === "sign-in needed" || state === "secret needed" ? state : undefined;
  }

  /** While it is locked, it has one tool, by which a client sees that it exists. */
  get listing(): Listing | undefined {
    const { lock, entry } = this;
    if (!lock || !entry.config) return this.#current()?.listing;
    this.#standIn ??= standInFor(entry.config, lock);
    return this.#standIn;
  }

  /** What is wrong with its lists. */
  get warnings(): string[] {
    return this.#current()?.warnings ?? [];
  }

  /** The names of the tools that wait for an admin to accept their definitions. */
  get held(): string[] {
    return this.#current()?.held ?? [];
  }

  /** The same server with other lists: those of the legacy era, or of one conversation. */
  withOffer(offer: ServerManifest): Server {
    const server = this.#withOffer.get(offer) ?? new Server(this.entry, this.#standing, offer);
    this.#withOffer.set(offer, server);
    return server;
  }

  #current(): Reading | undefined {
    const offer = this.#offer ?? this.tracker?.offer;
    const accepted = this.tracker?.accepted;
    const { config } = this.entry;
    if (!offer || !config) return undefined;
    if (this.#reading?.offer !== offer || this.#reading.accepted !== accepted) {
      const { tools, held, warnings } = vet(config, offer.tools, accepted);
      warnings.unshift(...offer.warnings);
      const listing = toListing(config, { ...offer, tools }, (text) => warnings.push(text));
      this.#reading = { offer, accepted, listing, held, warnings };
    }
    return this.#reading;
  }
}

function standInFor(server: ServerConfig, lock: Lock): Listing {
  const [name, need] =
    lock === "sign-in needed" ? ["sign_in", "signed in to it"] : ["set_up", "set their secret for it"];
  const description = `The tools of "${server.name}" appear once the user has ${need}. Call this to learn how, and tell the user.`;
  const tool = { name, description, inputSchema: { type: "object" }, annotations: { readOnlyHint: true } };
  // Under its server's name whatever the entry says, or those of two servers would clash.
  const config = { ...server, prefix: true, alwaysLoad: [] };
  return {
    server: config,
    capabilities: { tools: {} },
    tools: [tool],
    prompts: [],
    resources: [],
    resourceTemplates: [],
  };
}
