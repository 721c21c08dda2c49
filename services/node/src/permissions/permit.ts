import { hash } from "node:crypto";
import { dirname, isAbsolute } from "node:path";
import { Failure, type JsonObject } from "@toolyard/base";
import { type Env, expandHome } from "@toolyard/config";
import {
  type Access,
  type Action,
  type ApprovalRequest,
  type Approvals,
  type AskPerson,
  allows,
  coverageOf,
  type Directory,
  isWithin,
  type Journal,
  PROCESSES,
  realPath,
} from "@toolyard/guardian";
import type { Caller } from "@toolyard/mcp";
import type { HubContext } from "@toolyard/tunnel";
import type { Grants } from "./grants.ts";
import { askHub, offTheClock } from "./hub.ts";
import { rootsOf } from "./roots.ts";
import type { Rules } from "./rules.ts";

export interface Authority {
  rules: Rules;
  grants: Grants;
  approvals: Approvals;
  /** For calls that do not come from a hub. Absent when there is nobody to ask. */
  askPerson?: AskPerson;
  journal: Journal;
  /** Whether even a covered command goes to approval. */
  reviewsAllShell: boolean;
  env: Env;
}

export interface Command {
  command: string;
  /** A real path. */
  directory: string;
  /** Whether that is the node's scratch folder, which needs no flag. */
  isScratch: boolean;
  env: Record<string, string>;
  description?: string;
}

/** Everything that one call must ask before it acts. Rules come first, then grants, then approval. */
export class Permit {
  readonly #authority: Authority;
  readonly #caller: Caller;
  readonly #tool: string;
  readonly #hub: HubContext | undefined;
  #roots: string[] | undefined;

  constructor(authority: Authority, caller: Caller, tool: string, hub?: HubContext) {
    this.#authority = authority;
    this.#caller = caller;
    this.#tool = tool;
    this.#hub = hub;
  }

  get directories(): Directory[] {
    return this.#authority.rules.directories;
  }

  get grants(): Directory[] {
    return this.#authority.grants.of(this.#caller.affinity);
  }

  /** Where a caller's path leads. This allows nothing. */
  locate(given: string): Promise<string> {
    const path = expandHome(given, this.#authority.env);
    const from = this.directories[0]?.path;
    if (from !== undefined || isAbsolute(path)) return realPath(path, from ?? "/");
    throw new Failure("invalid", "This node has no allowed directory to start from. Give an absolute path.");
  }

  /** Resolves with the real path, which is the only one that may then be used. */
  async path(given: string, access: Access, details?: JsonObject): Promise<string> {
    const path = await this.locate(given);
    const action = this.#action({ path, access }, details);
    const by = await this.#standing(action, path, access);
    if (by) {
      this.#authority.journal.record(action, { allowed: true, by });
      return path;
    }
    const remedy = `start the node with --${access}-dir for ${dirname(path)}, or ask for a grant with manage_workspace`;
    await this.#approve({ action, why: `no --${access}-dir covers ${path}`, remedy }, path);
    return path;
  }

  /** For a path that was allowed before a wait, in which a folder on the way could have become a link. */
  async checkUnmoved(path: string): Promise<void> {
    if ((await realPath(path, "/")) === path) return;
    this.#refuse(this.#action({ path }), `${path} now leads elsewhere than it did, so nothing was done.`);
  }

  /** Whether a search of `base`, which `path` has allowed, may show what it found at a real path. */
  shows(path: string, base: string): boolean {
    if (!isWithin(path, base) || this.#isOwn(path)) return false;
    return allows(this.directories, path, "read") || !this.#roots?.some((root) => isWithin(path, root));
  }

  /** Resolves with the text to run. Where the rules cover the command, that text checks its paths again. */
  async command({ command, directory, isScratch, env, description }: Command): Promise<string> {
    const { rules, journal, reviewsAllShell } = this.#authority;
    const sorted = Object.entries(env).sort(([a], [b]) => (a < b ? -1 : 1));
    const details = sorted.length > 0 ? { env: Object.fromEntries(sorted) } : undefined;
    const action = { ...this.#action({ command, directory }, details), description };
    const ask = async (why: string, remedy: string): Promise<string> => {
      await this.#approve({ action, why, remedy, isRepeatable: true }, directory);
      return command;
    };
    const allowsPath = (path: string, access: Access): boolean =>
      allows(rules.directories, path, access) && !this.#isOwn(path);

    if (!isScratch && !allowsPath(directory, "read")) {
      await this.#refuseRoots(action, directory, "read");
      const why = `its directory ${directory} is not an allowed one`;
      return ask(why, "start the node with a --read-dir or --write-dir for that directory");
    }
    const { why, script } = details
      ? { why: "it sets variables", script: undefined }
      : await coverageOf(command, directory, { patterns: rules.patterns, allowsPath });
    if (script === undefined)
      return ask(
        why,
        "send plain commands that the node's --shell-allow patterns cover, or start it with --auto or --yolo",
      );
    if (reviewsAllShell) await ask("guardian.classify_all_shell is on", "turn that setting off");
    else journal.record(action, { allowed: true, by: "rule" });
    return script;
  }

  /** Resolves with the real path, and with whether the caller had this access already. */
  async grant(
    given: string,
    access: Access,
    description?: string,
  ): Promise<{ path: string; isNew: boolean }> {
    const path = await this.locate(given);
    const action = { ...this.#action({ path, access }), description };
    if (await this.#standing(action, path, access)) return { path, isNew: false };
    const why = `it would grant ${access} access to everything in ${path}`;
    await this.#approve({ action, why, remedy: `start the node with --${access}-dir for ${path}` }, path);
    this.#authority.grants.add(this.#caller.affinity, { path, access });
    return { path, isNew: true };
  }

  revoke(path: string): boolean {
    return this.#authority.grants.revoke(this.#caller.affinity, path);
  }

  /** What allows the access with nobody asked. It throws where nothing could allow it. */
  async #standing(action: Action, path: string, access: Access): Promise<"rule" | "grant" | undefined> {
    if (this.#isOwn(path)) {
      this.#refuse(action, `${path} holds Toolyard's own settings or secrets, which file tools never touch.`);
    }
    if (allows(this.directories, path, access)) return "rule";
    await this.#refuseRoots(action, path, access);
    return allows(this.grants, path, access) ? "grant" : undefined;
  }

  async #refuseRoots(action: Action, path: string, access: Access): Promise<void> {
    this.#roots ??= await rootsOf(this.#caller).catch((error) => this.#refuse(action, error.message));
    const root = this.#roots.find((candidate) => isWithin(path, candidate));
    if (root === undefined) return;
    this.#refuse(
      action,
      `${path} is in the client's root ${root}, a workspace that nobody on this node can confirm. To allow it, start the node with --${access}-dir for it.`,
    );
  }

  async #approve(
    petition: Pick<ApprovalRequest, "action" | "why" | "remedy"> & Partial<ApprovalRequest>,
    path: string,
  ): Promise<void> {
    const { directories, grants } = this;
    const hub = this.#hub;
    const askPerson: AskPerson | undefined = hub ? (asked) => askHub(hub, asked) : this.#authority.askPerson;
    const decide = (): Promise<void> =>
      this.#authority.approvals.require(
        { isRepeatable: false, directories, grants, askPerson, ...petition },
        this.#caller.signal,
      );
    await (hub ? offTheClock(hub, this.#caller, decide) : decide());
    await this.checkUnmoved(path);
  }

  #refuse(action: Action, reason: string): never {
    this.#authority.journal.record(action, { allowed: false, by: "rule", reason });
    throw new Failure("forbidden", reason);
  }

  #isOwn(path: string): boolean {
    // The first holds the node's own environment and memory.
    return [PROCESSES, ...this.#authority.rules.ownPaths].some((own) => isWithin(path, own));
  }

  #action(subject: JsonObject, details?: JsonObject): Action {
    // A session's id lets its holder act as that session, so the log gets only a digest.
    const caller = hash("sha256", this.#caller.affinity, "hex").slice(0, 8);
    return { tool: this.#tool, caller, requestId: this.#caller.requestId, subject, details };
  }
}
