import { hash } from "node:crypto";
import { Failure } from "@toolyard/base";
import { StoreError, WrongKey } from "@toolyard/store";
import { conversationIdOf } from "@toolyard/upstream";
import { LRUCache } from "lru-cache";
import { OPERATOR } from "../../identity/authenticator.ts";
import { EMPTY_KEYRING, type Keyring, type Keyrings } from "../../identity/keyrings.ts";
import type { Principal } from "../../identity/principal.ts";
import type { Profile } from "../../identity/profiles.ts";
import { NO_ACCESS, type Profiles } from "../../identity/profiles.ts";
import type { Servers } from "../state/servers.ts";
import { type ConversationLists, NO_LISTS } from "./conversation-lists.ts";
import { ServerSelection } from "./selection.ts";
import { type RouteOptions, View } from "./view.ts";

const MAX_SELECTIONS = 500;
const IDLE_MS = 10 * 60_000;

/** Gives each caller their view of the servers. Callers with the same rights share one catalog. */
export class Views {
  readonly #servers: Servers;
  readonly #profiles: Profiles;
  readonly #keyrings: Keyrings;
  readonly #lists: ConversationLists;
  readonly #selections = new LRUCache<string, ServerSelection>({
    max: MAX_SELECTIONS,
    ttl: IDLE_MS,
    // Reading the clock costs less than the timer that would save it.
    ttlResolution: 0,
    updateAgeOnGet: true,
  });
  readonly #digests = new WeakMap<Profile, string>();
  #operatorsKeyring = EMPTY_KEYRING;

  constructor(servers: Servers, profiles: Profiles, keyrings: Keyrings, lists: ConversationLists) {
    this.#lists = lists;
    this.#servers = servers;
    this.#profiles = profiles;
    this.#keyrings = keyrings;
  }

  /** A server that the caller may not use is refused as one that does not exist. */
  async open(principal: Principal, route: RouteOptions = {}): Promise<View> {
    const view = new View(this.#servers, principal, await this.#select(principal, route), route);
    if (route.onlyServer !== undefined) view.get(route.onlyServer);
    return view;
  }

  /** A view with no servers in it. Unlike `open`, this works during an outage of the store. */
  empty(principal: Principal): View {
    const selection = new ServerSelection(this.#servers, [NO_ACCESS], EMPTY_KEYRING, {
      era: "modern",
      manifests: {},
    });
    return new View(this.#servers, principal, selection, {});
  }

  /** Brings the view of a request that is still open up to date with its caller's rights. */
  async update(view: View, principal: Principal): Promise<void> {
    view.replace(principal, await this.#select(principal, view.route));
  }

  /** Brings the view up to date with what its conversation's servers have added. */
  refresh(view: View): Promise<void> {
    return this.update(view, view.principal);
  }

  /** Refreshes the view whenever its conversation's servers add something. Returns the function that stops. */
  followConversation(view: View): () => void {
    const { conversationId } = view;
    if (conversationId === undefined) return () => {};
    // If this fails, the next recheck of open requests updates the view.
    return this.#lists.watch(conversationId, () => this.refresh(view).catch(() => {}));
  }

  /** Drops the selections and personal servers that nobody uses any more. */
  sweep(): Promise<void> {
    this.#selections.purgeStale();
    return this.#servers.personal.sweep(async (holder, server) =>
      (await this.#keyrings.of(holder)).credentialsFor(server),
    );
  }

  async #select(principal: Principal, route: RouteOptions): Promise<ServerSelection> {
    const profiles = [...principal.profiles];
    if (route.profile !== undefined && !profiles.some(({ name }) => name === route.profile)) {
      const profile = await this.#profiles.find(route.profile);
      if (!profile) throw new Failure("not_found", `There is no profile "${route.profile}".`);
      profiles.push(profile);
    }
    const keyring = this.#servers.usesCredentials ? await this.#keyringOf(principal) : EMPTY_KEYRING;
    const { person, hasOwnProfile } = principal;
    const viewer = this.#servers.nodeOwners.has(person) ? { person, hasOwnProfile } : undefined;
    const { conversation, era = "modern" } = route;
    const { revision, offers } = conversation
      ? await this.#lists.of(conversationIdOf(conversation))
      : NO_LISTS;
    const key = [
      era,
      revision,
      keyring.key,
      viewer && JSON.stringify(viewer),
      ...profiles.map((profile) => this.#digestOf(profile)),
    ].join(" ");
    let selection = this.#selections.get(key);
    if (!selection) {
      selection = new ServerSelection(this.#servers, profiles, keyring, { viewer, era, manifests: offers });
      this.#selections.set(key, selection);
    }
    await selection.markUsed();
    return selection;
  }

  /** The start-up tokens work without the store, so during an outage the operator keeps their last keyring. */
  async #keyringOf({ person }: Principal): Promise<Keyring> {
    if (person !== OPERATOR) return this.#keyrings.of(person);
    try {
      this.#operatorsKeyring = await this.#keyrings.of(person);
    } catch (error) {
      if (!(error instanceof StoreError) || error instanceof WrongKey) throw error;
    }
    return this.#operatorsKeyring;
  }

  #digestOf(profile: Profile): string {
    const digest = this.#digests.get(profile) ?? hash("sha256", JSON.stringify(profile), "base64");
    this.#digests.set(profile, digest);
    return digest;
  }
}
