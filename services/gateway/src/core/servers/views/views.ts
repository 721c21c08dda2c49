import { hash } from "node:crypto";
import { Failure } from "@toolyard/base";
import { StoreError, WrongKey } from "@toolyard/store";
import { conversationIdOf } from "@toolyard/upstream";
import { LRUCache } from "lru-cache";
import { OPERATOR } from "../../identity/authenticator.ts";
import { EMPTY_KEYRING, type Keyring, type Keyrings } from "../../identity/keyrings.ts";
import type { Principal } from "../../identity/principal.ts";
import type { Profile } from "../../identity/profiles.ts";
import { NO_ACCESS, narrowed, type Profiles } from "../../identity/profiles.ts";
import type { SandboxRequirement } from "../loading/sandbox-requirement.ts";
import type { Servers } from "../state/servers.ts";
import { type ConversationLists, NO_LISTS } from "./conversation-lists.ts";
import { ServerSelection } from "./selection.ts";
import { type RouteOptions, View } from "./view.ts";

const MAX_SELECTIONS = 500;
const IDLE_MS = 10 * 60_000;

export type Views = ReturnType<typeof createViews>;

/** Gives each caller their view of the servers. Callers with the same rights share one catalog. */
export function createViews(
  servers: Servers,
  allProfiles: Profiles,
  keyrings: Keyrings,
  lists: ConversationLists,
  sandboxRequirement?: SandboxRequirement,
) {
  const selections = new LRUCache<string, ServerSelection>({
    max: MAX_SELECTIONS,
    ttl: IDLE_MS,
    // Reading the clock costs less than the timer that would save it.
    ttlResolution: 0,
    updateAgeOnGet: true,
  });
  const digests = new WeakMap<Profile, string>();
  let operatorsKeyring = EMPTY_KEYRING;

  /** A server that the caller may not use is refused as one that does not exist. */
  async function open(principal: Principal, route: RouteOptions = {}): Promise<View> {
    const admitting = sandboxRequirement?.admit(principal);
    if (admitting) await admitting;
    const view = new View(servers, principal, await select(principal, route), route);
    if (route.onlyServer !== undefined) view.get(route.onlyServer);
    return view;
  }

  /** A view with no servers in it. Unlike `open`, this works during an outage of the store. */
  function empty(principal: Principal): View {
    const options = { era: "modern", manifests: {} } as const;
    const selection = new ServerSelection(
      servers,
      [NO_ACCESS, ...principal.profiles],
      EMPTY_KEYRING,
      options,
    );
    return new View(servers, principal, selection, {});
  }

  /** Brings the view of a request that is still open up to date with its caller's rights. */
  async function update(view: View, principal: Principal): Promise<void> {
    view.replace(principal, await select(principal, view.route));
  }

  /** Brings the view up to date with what its conversation's servers have added. */
  function refresh(view: View): Promise<void> {
    return update(view, view.principal);
  }

  /** Only a request's body or session says that its client can show MCP Apps, so this follows `open`. */
  function enableUi(view: View): Promise<void> {
    view.route.hasUi = true;
    return refresh(view);
  }

  /** Refreshes the view whenever its conversation's servers add something. Returns the function that stops. */
  function followConversation(view: View): () => void {
    const { conversationId } = view;
    if (conversationId === undefined) return () => {};
    // If this fails, the next recheck of open requests updates the view.
    return lists.watch(conversationId, () => refresh(view).catch(() => {}));
  }

  /** Drops the selections and personal servers that nobody uses any more. */
  function sweep(): Promise<void> {
    selections.purgeStale();
    return servers.personal.sweep(async (holder, server) =>
      (await keyrings.of(holder)).credentialsFor(server),
    );
  }

  async function select(principal: Principal, route: RouteOptions): Promise<ServerSelection> {
    let { profiles } = principal;
    if (route.profile !== undefined) {
      const profile = await allProfiles.find(route.profile);
      if (!profile) throw new Failure("not_found", `There is no profile "${route.profile}".`);
      profiles = narrowed(profiles, profile);
    }
    const keyring = servers.usesCredentials ? await keyringOf(principal) : EMPTY_KEYRING;
    const { person, ownProfileCount } = principal;
    const viewer = servers.nodeOwners.has(person) ? { person, ownProfileCount } : undefined;
    const { conversation, era = "modern", hasUi } = route;
    const { revision, offers } = conversation ? await lists.of(conversationIdOf(conversation)) : NO_LISTS;
    const owner = viewer && JSON.stringify(viewer);
    const key = [era, hasUi, revision, keyring.key, owner, profiles.map(digestOf).join(" ")].join(" ");
    let selection = selections.get(key);
    if (!selection) {
      selection = new ServerSelection(servers, profiles, keyring, { viewer, era, hasUi, manifests: offers });
      selections.set(key, selection);
    }
    await selection.markUsed();
    return selection;
  }

  /** The start-up tokens work without the store, so during an outage the operator keeps their last keyring. */
  async function keyringOf({ person }: Principal): Promise<Keyring> {
    if (person !== OPERATOR) return keyrings.of(person);
    try {
      operatorsKeyring = await keyrings.of(person);
    } catch (error) {
      if (!(error instanceof StoreError) || error instanceof WrongKey) throw error;
    }
    return operatorsKeyring;
  }

  function digestOf(profile: Profile): string {
    const known = digests.get(profile);
    if (known) return known;
    const digest = hash("sha256", JSON.stringify(profile), "base64");
    digests.set(profile, digest);
    return digest;
  }

  return { open, empty, update, refresh, enableUi, followConversation, sweep };
}
