import { expand, type JsonObject, stringOf } from "@toolyard/base";
import { checkParamHeaders, mirrorsArguments } from "@toolyard/mcp";
import { type Call, isJobRun, targetOf } from "../../core/calls/call.ts";
import { consultWebhooks } from "./consult-webhooks.ts";
import { describeFindings, type Hold, holdsFor } from "./findings.ts";
import { type Filtering, type Inspection, inspect } from "./inspect.ts";
import { Denial, notRun, requireNoneDenied } from "./refusal.ts";

/**
 * Puts the filtered params in the call, and resolves with the approvals that they need. It runs before rules and
 * approvals do, so those see what the server will be sent.
 */
export async function filterArguments(filtering: Filtering): Promise<Hold[]> {
  const { call, policy, webhooks } = filtering;
  const target = targetOf(call);
  dropParamHeaders(call);
  try {
    if (target.run) return await reviewLocalCall(filtering);
    let { masked: params, findings } = await inspectParams(filtering, target.params);
    // A job may be attempted many times, and be approved between two. So it keeps the arguments from its submission.
    const rewritten = isJobRun(call) ? params : await consultWebhooks(filtering, "arguments", params);
    if (rewritten !== params) ({ masked: params, findings } = await inspectParams(filtering, rewritten));
    target.params = params;
    if (params.arguments !== undefined) call.params = { ...call.params, arguments: params.arguments };
    return holdsFor(findings, "arguments");
  } catch (error) {
    // Only a webhook knows what it would have found in them.
    if (webhooks.select(policy.webhooks, "calls").length > 0) call.redactedArguments = undefined;
    throw notRun(error);
  }
}

/** A mask would change what a script's code means, and no server sees it. Each of the script's calls is filtered instead. */
async function reviewLocalCall(filtering: Filtering): Promise<Hold[]> {
  const { call } = filtering;
  const target = targetOf(call);
  const { arguments: given } = target.params;
  const { redacted } = await inspect(
    { ...filtering, call: { ...call, auditDetails: undefined } },
    "arguments",
    { arguments: given },
  );
  call.redactedArguments = redacted.arguments;
  if (target.skipsFilters || isJobRun(call)) return [];
  const shown = { ...target.params, ...redacted };
  const rewritten = await consultWebhooks(filtering, "arguments", shown);
  if (rewritten !== shown) target.params = rewritten;
  return [];
}

async function inspectParams(filtering: Filtering, params: JsonObject): Promise<Inspection> {
  const { call } = filtering;
  // A name comes from the server's own list.
  const { name, ...rest } = params;
  const { findings, masked, redacted } = await inspect(filtering, "arguments", rest);
  call.redactedArguments = redacted.arguments;
  // A masked URI would name another resource.
  if (typeof redacted.uri === "string" && redacted.uri !== params.uri)
    throw new Denial(`a filter found ${describeFindings(findings)} in the URI`);
  requireNoneDenied(findings, "arguments");
  const [hold] = holdsFor(findings, "arguments");
  if (hold && call.method !== "tools/call")
    throw new Denial(`${hold.why}, and only a tool's call can wait for approval`);
  return { findings, redacted, masked: masked === rest ? params : { ...params, ...masked } };
}

/** A read that is refused is logged with its URI, whether or not it got as far as its filters. */
export async function redactUri(filtering: Filtering): Promise<void> {
  const { call } = filtering;
  const uri = call.target?.subject ?? call.params.uri;
  if (!call.method.startsWith("resources/") || typeof uri !== "string") return;
  const safe = await inspect(filtering, "arguments", { uri }).then(
    ({ redacted }) => stringOf(redacted.uri),
    () => "(not filtered, so not recorded)",
  );
  if (call.target) call.target.subject = safe;
  else call.params = { ...call.params, uri: safe };
}

/** A client's `Mcp-Param-*` headers repeat its arguments unfiltered. The server gets new ones, from `mirrorHeaders`. */
function dropParamHeaders(call: Call): void {
  const { caller } = call;
  const { tool, params } = targetOf(call);
  if (!caller.paramHeaders) return;
  if (tool && mirrorsArguments(tool.inputSchema))
    checkParamHeaders(tool.inputSchema, expand(params.arguments) ?? {}, caller.paramHeaders);
  call.caller = { ...caller, paramHeaders: undefined };
}
