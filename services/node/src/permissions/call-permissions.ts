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
  type DecisionLog,
  type Directory,
  isWithin,
  PROC_FOLDER,
  realPath,
} from "@toolyard/guardian";
import type { Caller } from "@toolyard/mcp";
import type { HubContext } from "@toolyard/tunnel";
import type { Preview } from "../files/preview.ts";
import type { Grants } from "./grants.ts";
import { askHub, withHubDeadlinePaused } from "./hub.ts";
import { rootsOf } from "./roots.ts";
import type { Rules } from "./rules.ts";

export interface PermissionPolicy {
  rules: Rules;
  grants: Grants;
  approvals: Approvals;
  /** Asks about calls that do not come from a hub. Absent when there is nobody to ask. */
  askPerson?: AskPerson;
  decisionLog: DecisionLog;
  /** Whether a command needs approval even when the rules cover it. */
  reviewsAllShell: boolean;
  env: Env;
}

export interface CommandRequest {
  command: string;
  /** A real path. */
  directory: string;
  /** Whether `directory` is the node's scratch folder, which is always allowed. */
  isScratch: boolean;
  env: Record<string, string>;
  description?: string;
}

/** The permission checks of one call. Each check tries the rules, then the caller's grants, then approval. */
export class CallPermissions {
  readonly #policy: PermissionPolicy;
  readonly #caller: Caller;
  readonly #tool: string;
  readonly #hub: HubContext | undefined;
  #roots: string[] | undefined;

  constructor(policy: PermissionPolicy, caller: Caller, tool: string, hub?: HubContext) {
    this.#policy = policy;
    this.#caller = caller;
    this.#tool = tool;
    this.#hub = hub;
  }

  get directories(): Directory[] {
    return this.#policy.rules.directories;
  }

  get grants(): Directory[] {
    return this.#policy.grants.of(this.#caller.affinity);
  }

  /** Resolves a caller's path to a real path, without authorising it. */
  resolvePath(given: string): Promise<string> {
    const path = expandHome(given, this.#policy.env);
    const from = this.directories[0]?.path;
    if (from !== undefined || isAbsolute(path)) return realPath(path, from ?? "/");
    throw new Failure("invalid", "This node has no allowed directory to start from. Give an absolute path.");
  }

  /** Resolves with the real path. A tool must use that path, and never the one that the caller gave. */
  async authorisePath(
    given: string,
    access: Access,
    details?: JsonObject,
    preview?: Preview,
  ): Promise<string> {
    const path = await this.resolvePath(given);
    const action = this.#action({ path, access }, details);
    const by = await this.#allowedBy(action, path, access);
    if (by) {
      this.#policy.decisionLog.record(action, { allowed: true, by });
      return path;
    }
    const remedy = `start the node with --${access}-dir for ${dirname(path)}, or ask for a grant with manage_workspace`;
    await this.#approve({ action, why: `no --${access}-dir covers ${path}`, remedy }, path, preview);
    return path;
  }

  /** Checks a path again after a wait, during which one of its folders could have become a link. */
  async checkUnmoved(path: string): Promise<void> {
    if ((await realPath(path, "/")) === path) return;
    this.#refuse(this.#action({ path }), `${path} now leads elsewhere than it did, so nothing was done.`);
  }

  /** Whether a search of `base`, which is already authorised, may show a result at this real path. */
  canShow(path: string, base: string): boolean {
    if (!isWithin(path, base) || this.#isOwn(path)) return false;
    return allows(this.directories, path, "read") || !this.#roots?.some((root) => isWithin(path, root));
  }

  /** Resolves with the script to run. If the rules cover the command, the script checks its paths again. */
  async authoriseCommand(request: CommandRequest): Promise<string> {
    const { command, directory, isScratch, env, description } = request;
    const { rules, decisionLog, reviewsAllShell } = this.#policy;
    const sorted = Object.entries(env).sort(([a], [b]) => (a < b ? -1 : 1));
    const details = sorted.length > 0 ? { env: Object.fromEntries(sorted) } : undefined;
    const action = { ...this.#action({ command, directory }, details), description };
    const ask = async (why: string, remedy: string): Promise<string> => {
      await this.#approve({ action, why, remedy, isRepeatable: true }, directory);
      return command;
    };
    const allowsPath = (path: string, access: Access): boolean =>
      allows(rules.directories, path, access) && !this.#isOwn(path);

    const isElsewhere = !isScratch && !allowsPath(directory, "read");
    if (isElsewhere) await this.#refuseRoots(action, directory, "read");
    const { why, script } = await coverageOf(command, directory, { patterns: rules.patterns, allowsPath });
    const reasons = [
      isElsewhere && `its directory ${directory} is not an allowed one`,
      details && "it sets variables",
      why,
    ]
      .filter(Boolean)
      .join(", and ");
    if (isElsewhere)
      return ask(reasons, "start the node with a --read-dir or --write-dir for that directory");
    if (details || script === undefined)
      return ask(
        reasons,
        "send plain commands that the node's --shell-allow patterns cover, or start it with --auto or --yolo",
      );
    if (reviewsAllShell) await ask("guardian.classify_all_shell is on", "turn that setting off");
    else decisionLog.record(action, { allowed: true, by: "rule" });
    return script;
  }

  /** Resolves with the real path, and with whether the caller had this access already. */
  async grant(
    given: string,
    access: Access,
    description?: string,
  ): Promise<{ path: string; isNew: boolean }> {
    const path = await this.resolvePath(given);
    const action = { ...this.#action({ path, access }), description };
    if (await this.#allowedBy(action, path, access)) return { path, isNew: false };
    const why = `it would grant ${access} access to everything in ${path}`;
    await this.#approve({ action, why, remedy: `start the node with --${access}-dir for ${path}` }, path);
    this.#policy.grants.add(this.#caller.affinity, { path, access });
    return { path, isNew: true };
  }

  revoke(path: string): boolean {
    return this.#policy.grants.revoke(this.#caller.affinity, path);
  }

  /** Returns what allows the access without approval, if anything. Throws if not even approval could. */
  async #allowedBy(action: Action, path: string, access: Access): Promise<"rule" | "grant" | undefined> {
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
    request: Pick<ApprovalRequest, "action" | "why" | "remedy"> & Partial<ApprovalRequest>,
    path: string,
    preview?: Preview,
  ): Promise<void> {
    const { directories, grants } = this;
    const hub = this.#hub;
    const askPerson: AskPerson | undefined = hub
      ? (asked) => askHub(hub, asked, () => preview?.(path))
      : this.#policy.askPerson;
    const decide = (): Promise<void> =>
      this.#policy.approvals.require(
        { isRepeatable: false, directories, grants, askPerson, ...request },
        this.#caller.signal,
      );
    await (hub ? withHubDeadlinePaused(hub, this.#caller, decide) : decide());
    await this.checkUnmoved(path);
  }

  #refuse(action: Action, reason: string): never {
    this.#policy.decisionLog.record(action, { allowed: false, by: "rule", reason });
    throw new Failure("forbidden", reason);
  }

  #isOwn(path: string): boolean {
    // /proc holds the node's own environment and memory.
    return [PROC_FOLDER, ...this.#policy.rules.ownPaths].some((own) => isWithin(path, own));
  }

  #action(subject: JsonObject, details?: JsonObject): Action {
    // A session's id lets its holder act as that session, so the log gets only a digest.
    const caller = hash("sha256", this.#caller.affinity, "hex").slice(0, 8);
    return { tool: this.#tool, caller, requestId: this.#caller.requestId, subject, details };
  }
}
