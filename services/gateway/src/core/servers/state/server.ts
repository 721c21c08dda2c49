import { type Listing, toListing } from "@toolyard/catalog";
import type { ServerConfig, ServerEntry } from "@toolyard/config";
import type { ServerManifest } from "@toolyard/upstream";
import { type AcceptedIds, withoutHeldTools } from "./held-tools.ts";
import type { Node } from "./node.ts";
import type { ServerTracker } from "./tracker.ts";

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

export type CredentialNeed = Extract<ServerState, `${string} needed`>;

/** The tool that a server lists while it lacks a credential, and what its user must have done. */
export const PLACEHOLDERS: Record<CredentialNeed, { name: string; step: string }> = {
  "sign-in needed": { name: "sign_in", step: "signed in to it" },
  "secret needed": { name: "set_up", step: "set their secret for it" },
};

/** A local server's entry has its lists in `manifest`, since there is nothing to ask for them. */
export type ServerOrNodeEntry = ServerEntry & { node?: Node; manifest?: ServerManifest };

/** Why an entry is not served. */
export interface UnavailableReason {
  state: "skipped" | "invalid" | "disabled" | "secret needed";
  error?: string;
  missingSecrets?: string[];
}

type Status = ServerTracker | UnavailableReason | { state: "ready"; error?: undefined };

interface CheckedListing {
  manifest: ServerManifest;
  accepted: AcceptedIds | undefined;
  listing: Listing;
  held: string[];
  warnings: string[];
}

/** One configured server or node, with its current state and lists. */
export class Server {
  readonly entry: ServerOrNodeEntry;
  readonly tracker: ServerTracker | undefined;
  readonly #status: Status;
  readonly #manifest: ServerManifest | undefined;
  readonly #byManifest = new WeakMap<ServerManifest, Server>();
  #checked: CheckedListing | undefined;
  #placeholder: Listing | undefined;

  constructor(
    entry: ServerOrNodeEntry,
    status: Status,
    manifest: ServerManifest | undefined = entry.manifest,
  ) {
    this.entry = entry;
    this.#manifest = manifest;
    this.#status = status;
    this.tracker = "refresh" in status ? status : undefined;
  }

  get name(): string {
    return this.entry.name;
  }

  get state(): ServerState {
    return this.#status.state;
  }

  get error(): string | undefined {
    return this.#status.error;
  }

  /** The credential that the caller must supply before they can use the server. */
  get credentialNeed(): CredentialNeed | undefined {
    const { state } = this;
    return state === "sign-in needed" || state === "secret needed" ? state : undefined;
  }

  /** The names of the secrets that the caller has yet to set for the server. */
  get missingSecrets(): string[] {
    return ("missingSecrets" in this.#status && this.#status.missingSecrets) || [];
  }

  /** A server that needs a credential lists one placeholder tool, so that clients can see that it exists. */
  get listing(): Listing | undefined {
    const { credentialNeed, entry } = this;
    if (!credentialNeed || !entry.config) return this.#current()?.listing;
    this.#placeholder ??= placeholderListing(entry.config, credentialNeed);
    return this.#placeholder;
  }

  /** What is wrong with the server's lists. */
  get warnings(): string[] {
    return this.#current()?.warnings ?? [];
  }

  /** The names of the tools that wait for an admin to accept their definitions. */
  get heldTools(): string[] {
    return this.#current()?.held ?? [];
  }

  /** The same server with other lists: those of the legacy era, or of one conversation. */
  withManifest(manifest: ServerManifest): Server {
    const server = this.#byManifest.get(manifest) ?? new Server(this.entry, this.#status, manifest);
    this.#byManifest.set(manifest, server);
    return server;
  }

  #current(): CheckedListing | undefined {
    const manifest = this.#manifest ?? this.tracker?.manifest;
    const accepted = this.tracker?.accepted;
    const { config } = this.entry;
    if (!manifest || !config) return undefined;
    if (this.#checked?.manifest !== manifest || this.#checked.accepted !== accepted) {
      const { tools, held, warnings } = withoutHeldTools(config, manifest.tools, accepted);
      warnings.unshift(...manifest.warnings, ...(manifest.notes ?? []));
      const listing = toListing(config, { ...manifest, tools }, (text) => warnings.push(text));
      this.#checked = { manifest, accepted, listing, held, warnings };
    }
    return this.#checked;
  }
}

function placeholderListing(server: ServerConfig, credentialNeed: CredentialNeed): Listing {
  const { name, step } = PLACEHOLDERS[credentialNeed];
  const description = `The tools of "${server.name}" appear once the user has ${step}. Call this to learn how, and tell the user.`;
  const tool = { name, description, inputSchema: { type: "object" }, annotations: { readOnlyHint: true } };
  // The placeholder always has its server's prefix, or those of two servers would clash.
  const config = { ...server, prefix: true, alwaysLoad: [] };
  const emptyLists = { prompts: [], resources: [], resourceTemplates: [] };
  return { server: config, capabilities: { tools: {} }, tools: [tool], ...emptyLists };
}
