import { hash, randomBytes } from "node:crypto";
import { Failure, isFailure, sortKeys, storedJson } from "@toolyard/base";
import { Collection, type Page, type PageOptions, type Sealer, type Store } from "@toolyard/store";
import type { Audit } from "../../core/identity/audit.ts";
import type { Authenticator } from "../../core/identity/authenticator.ts";
import { type Account, accountOf, type Principal } from "../../core/identity/principal.ts";
import { type Approval, type Decidable, mayDecide, maySee } from "./approval.ts";
import { viewerKeysOf, viewersOf } from "./collections.ts";
import type { NewApproval } from "./inbox.ts";

export const MAX_STANDING_SECONDS = 30 * 86_400;
const MAX_STANDING_EACH = 100;

/** Lets one person's later calls run without asking, for a time. */
export interface StandingApproval extends Decidable, Pick<Approval, "server" | "tool" | "action"> {
  id: string;
  /** The only arguments that it covers. Without them, it covers every call of the tool. */
  arguments?: Approval["arguments"];
  /** A digest of those of the tool's calls that it covers. */
  covers: string;
  decider: Account;
  createdAt: number;
  expiresAt: number;
}

export interface StandingTerms {
  seconds: number;
  anyArguments: boolean;
}

interface StandingDeps {
  store: Store;
  sealer: Sealer;
  authenticator: Authenticator;
  audit: Audit;
}

export type StandingApprovals = ReturnType<typeof createStandingApprovals>;

export function createStandingApprovals({ store, sealer, authenticator, audit }: StandingDeps) {
  const stored = new Collection<StandingApproval, "viewer" | "caller" | "tool">(store, {
    name: "standing-approvals",
    sealWith: sealer,
    format: storedJson,
    idOf: ({ id }) => id,
    timeOf: ({ createdAt }) => createdAt,
    indexes: { viewer: viewersOf, caller: ({ caller }) => caller.id, tool: toolKeyOf },
    expiresAt: ({ expiresAt }) => expiresAt,
  });

  async function requireRoom({ caller }: Approval): Promise<void> {
    if ((await stored.count("caller", caller.id)) < MAX_STANDING_EACH) return;
    const limit = `${MAX_STANDING_EACH} standing approvals for each person`;
    throw new Failure("conflict", `The limit of ${limit} is reached. Revoke one first.`);
  }

  async function grant(approval: Approval, terms: StandingTerms, by: Principal): Promise<void> {
    const { caller, server, tool, nodeOwner, approvers, action } = approval;
    const standing: StandingApproval = {
      id: randomBytes(8).toString("hex"),
      caller,
      server,
      tool,
      nodeOwner,
      approvers,
      ...(!terms.anyArguments && { arguments: approval.arguments, action }),
      covers: digestOf(approval, terms.anyArguments),
      decider: accountOf(by),
      createdAt: Date.now(),
      expiresAt: Math.ceil(Date.now() + terms.seconds * 1000),
    };
    await stored.add(standing);
    record(by, "grant", standing, terms);
    await audit.flush();
  }

  /** Whether a standing approval covers the call. One counts only while its giver could still decide the call. */
  async function use(wanted: NewApproval): Promise<boolean> {
    for await (const standing of stored.find("tool", toolKeyOf(wanted))) {
      if (standing.covers !== digestOf(wanted, standing.arguments === undefined)) continue;
      const giver = await authenticator.principalOf(standing.decider.credential).catch((error) => {
        if (!isFailure(error, "unauthenticated")) throw error;
      });
      if (!giver || !mayDecide(giver, wanted) || standing.expiresAt <= Date.now()) continue;
      record(wanted.caller, "use", standing, { decider: standing.decider.name, job: wanted.job });
      return true;
    }
    return false;
  }

  /** Those that the principal holds or could have given, newest first. */
  function page(principal: Principal, options: PageOptions): Promise<Page<StandingApproval>> {
    const where = (standing: StandingApproval): boolean => maySee(principal, standing);
    return stored.page("viewer", viewerKeysOf(principal), { ...options, where, newestFirst: true });
  }

  /** Revoking only takes a right away, so anyone who can see the approval may do it. */
  async function revoke(id: string, by: Principal): Promise<void> {
    const standing = await stored.get(id);
    if (!standing || !maySee(by, standing))
      throw new Failure("not_found", "There is no such standing approval. It may have expired.");
    await stored.delete(id);
    record(by, "revoke", standing);
    await audit.flush();
  }

  async function revokeAllOf(caller: string): Promise<void> {
    for (const { id } of await stored.all("caller", caller)) await stored.delete(id);
  }

  function record(
    by: Account,
    verb: string,
    { id, caller, server, tool }: StandingApproval,
    more = {},
  ): void {
    const details = { standingApproval: id, caller: caller.name, ...more };
    audit.record(by, { action: `standing-approval.${verb}`, server, subject: tool, outcome: "ok", details });
  }

  return { requireRoom, grant, use, page, revoke, revokeAllOf };
}

/** Whether a standing approval that is given for `approved` also covers `other`. */
export function alsoCovers(approved: Approval, { anyArguments }: StandingTerms, other: Approval): boolean {
  return (
    other.heldResult === undefined &&
    toolKeyOf(approved) === toolKeyOf(other) &&
    digestOf(approved, anyArguments) === digestOf(other, anyArguments)
  );
}

function toolKeyOf({ caller, server, tool }: Pick<Approval, "caller" | "server" | "tool">): string {
  return hash("sha256", JSON.stringify([caller.id, server, tool]), "base64url");
}

/** An approval that a profile asked for never covers a node's own question, nor another profile's approvers. */
function digestOf(approval: NewApproval, anyArguments: boolean): string {
  const { nodeOwner, approvers, leave, action } = approval;
  const [askedBy] = leave.split(":");
  const call = anyArguments ? "any" : [approval.arguments, action];
  return hash("sha256", JSON.stringify([askedBy, approvers, nodeOwner, call], sortKeys), "base64url");
}
