import { escapeInvisible } from "@toolyard/telemetry";
import { type Approval, decidersOf } from "./approval.ts";

const MAX_NAME_LENGTH = 200;
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

/** The body for a Slack-style incoming webhook. It leaves out the arguments, and the reasons, which quote them. */
export function slackMessage(
  approval: Approval,
  url: string | undefined,
): { text: string; unfurl_links: false } {
  const label = approval.status === "pending" ? "Review it" : "See it";
  const link = url ? ` <${escapeMarkup(url)}|${label}>` : "";
  return { text: sentenceOf(approval) + link, unfurl_links: false };
}

function sentenceOf(approval: Approval): string {
  const { status, caller, server, tool, decider, createdAt, expiresAt } = approval;
  const [who, what] = [code(caller.name), code(`${server}/${tool}`)];
  const isResult = approval.heldResult !== undefined;
  const subject = isResult ? `result of ${what} for ${who}` : `call of ${what} by ${who}`;
  if (status === "pending") {
    const deciders = escapeMarkup(decidersOf(approval));
    return `*Approval needed:* ${who} ${isResult ? "waits for a result of" : "wants to call"} ${what}.\nIt can be decided by ${deciders}, within ${spanOf(expiresAt - createdAt)}.`;
  }
  if (status === "expired") return `Nobody decided in time on the ${subject}.`;
  if (status === "withdrawn" || !decider) return `The ${subject} was ${status}.`;
  return `${code(decider)} ${status} the ${subject}.`;
}

function spanOf(ms: number): string {
  const minutes = Math.round(ms / 60_000);
  if (minutes < 2) return `${Math.round(ms / 1000)} s`;
  return minutes < 120 ? `${minutes} minutes` : `${Math.round(minutes / 60)} hours`;
}

/** Slack cannot escape `*`, `_` or a backtick. Inside code the first two are plain, and the last is replaced. */
function code(name: string): string {
  return `\`${escapeMarkup(name.slice(0, MAX_NAME_LENGTH).replaceAll("`", "'"))}\``;
}

/** Slack reads these three characters as markup, with which `<!channel>` would notify everyone. */
function escapeMarkup(text: string): string {
  return escapeInvisible(text.replace(/\s/g, " ")).replace(
    /[&<>]/g,
    (character) => ENTITIES[character] ?? "",
  );
}
