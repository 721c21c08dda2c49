import { hash, randomBytes } from "node:crypto";
import { Failure, objectOf, onAbort } from "@toolyard/base";
import { fingerprint } from "@toolyard/upstream";
import { type Approval, requireApproved } from "../approvals/approval.ts";
import type { Parts } from "../parts.ts";
import { keepAlive } from "./keep-alive.ts";
import type { Request } from "./pipeline.ts";
import { findTool, type Target } from "./resolve.ts";

/** A job does not wait in the pipeline, where it would hold up others. It is tried again once approved. */
export class AwaitsApproval extends Failure {
  readonly approval: string;

  constructor(approval: string) {
    super("unavailable", "The job waits for approval.");
    this.approval = approval;
  }
}

/** Puts the call in the inbox, and resolves only if it is approved. */
export async function askPerson(
  parts: Parts,
  request: Request,
  { server, subject, params }: Target,
  question: Pick<Approval, "why" | "action" | "leave">,
): Promise<void> {
  const { inbox, settings, stopping } = parts;
  const { principal, view, caller, job } = request;
  caller.signal.throwIfAborted();
  const filed = await inbox.file({
    ...question,
    // A job that is taken up by another gateway finds what it has filed.
    id: job ? digestOf(`${job.id} ${job.expiresAt} ${question.leave}`) : randomBytes(8).toString("hex"),
    caller: { id: principal.id, name: principal.name, credential: principal.credential },
    server: server.name,
    tool: subject,
    arguments: objectOf(params.arguments),
    nodeOwner: view.find(server.name)?.entry.node?.owner.person,
    job: job?.id,
    expiresAt: job?.expiresAt ?? Date.now() + settings.approvals.timeoutSeconds * 1000,
  });
  if (job) throw new AwaitsApproval(filed.id);

  const stopKeepingAlive = keepAlive(request, `Waiting for approval ${filed.id}.`);
  const stopped = "Toolyard stopped while the call waited for approval. Nothing was run.";
  const forget = onAbort(stopping, () => caller.abort(new Failure("unavailable", stopped)));
  try {
    requireApproved(await inbox.outcome(filed, caller.signal));
  } catch (error) {
    // If this fails, the approval's lease runs out.
    await inbox.withdraw(filed.id).catch(() => {});
    throw error;
  } finally {
    stopKeepingAlive();
    forget();
  }
}

/** The caller's rights, or the server, may have changed while the call waited. */
export async function checkUnchanged(
  { team, views }: Parts,
  request: Request,
  target: Target,
): Promise<void> {
  const { principal, view, params, caller } = request;
  await views.update(view, await team.identities.of(principal.credential));
  const { server, definition } = await findTool(view, params.name, caller.signal);
  if (fingerprint(server) === fingerprint(target.server) && definition.name === target.subject) return;
  throw new Failure(
    "conflict",
    `Server "${target.server.name}" was changed while the call waited. Nothing was run.`,
  );
}

function digestOf(text: string): string {
  return hash("sha256", text, "hex").slice(0, 16);
}
