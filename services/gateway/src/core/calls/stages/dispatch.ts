import { isFailure, type JsonObject, messageOf, objectOf, retryAfterOf, withFields } from "@toolyard/base";
import type { Settings } from "@toolyard/config";
import type { Dispatcher } from "@toolyard/dispatch";
import { type CallerChannel, requiresTask } from "@toolyard/mcp";
import { signInNeeded } from "../../servers/state/sign-in-needed.ts";
import type { Conversations } from "../../servers/views/conversations.ts";
import { targetOf } from "../call.ts";
import { callContextOf, headersForToolyard } from "../call-context.ts";
import type { CallMetrics } from "../call-metrics.ts";
import type { Deadline } from "../deadline.ts";
import { failed } from "../outcome.ts";
import type { Stage } from "../stage.ts";

interface DispatchDeps {
  dispatcher: Dispatcher;
  conversations: Conversations;
  callMetrics: CallMetrics;
  settings: Settings;
}

/** The last stage. It sends the call to its server, at most once. */
export function dispatch({ dispatcher, conversations, callMetrics, settings }: DispatchDeps): Stage {
  return async (call) => {
    const { principal, view, method, caller, job, headers, deadline } = call;
    const target = targetOf(call);
    const { server, tool } = target;
    const tracker = view.find(server.name)?.tracker;
    const context = callContextOf(call, server, settings);
    const forToolyard = headersForToolyard(call, context);
    const { params, channel } = deadline?.isRenewable
      ? withRenewal(deadline, target.params, caller)
      : { params: target.params, channel: caller };
    const request = Object.assign(context, {
      method,
      params,
      requestId: caller.requestId,
      parentSpan: call.span?.context,
      isJob: job !== undefined,
      needsTask: requiresTask(tool) || undefined,
      isReadOnly: !tool || objectOf(tool.annotations).readOnlyHint === true,
      // Workers of earlier releases read the field under this name.
      pinned: call.keepsConnection,
      capabilities: caller.capabilities,
      logLevel: caller.logLevel,
      // A client's retry with its answers would be a new call, and need approval again. So this call waits for them.
      retries: caller.canRetryWithInput && !call.approvalKeys?.length,
      headers: forToolyard ? { ...headers, ...forToolyard } : headers,
    });
    const started = performance.now();
    try {
      const durable = job?.step === "attempt" ? job.durable : undefined;
      const result = await dispatcher.call(request, channel, durable);
      tracker?.reportReachable(true);
      return { type: "result", result };
    } catch (error) {
      // A server that names a time to come back is there, and wants to be left alone until then.
      if (isFailure(error, "unavailable") && retryAfterOf(error) === undefined)
        tracker?.reportReachable(false);
      // A tool that the lost connection had added stayed listed until now, so that calling it gave this error.
      if (isFailure(error, "state_lost") && tool && context.conversation)
        await conversations.forgetManifest(context.conversation.id, server);
      if (!isFailure(error, "sign_in_needed")) return failed(error);
      return failed(signInNeeded(principal, server, messageOf(error), view.route.baseUrl));
    } finally {
      if (!job) callMetrics.time(server, performance.now() - started);
    }
  };
}

/**
 * Lets progress restart the clock. A server reports it only when asked, so a call with no `_meta` is
 * given a token. One that has `_meta` is passed on as its client wrote it.
 */
function withRenewal(
  deadline: Deadline,
  params: JsonObject,
  caller: CallerChannel,
): { params: JsonObject; channel: CallerChannel } {
  const addsToken = Object.keys(objectOf(params._meta)).length === 0;
  const channel: CallerChannel = {
    signal: caller.signal,
    ask: (round, signal) => caller.ask(round, signal),
    notify(notification) {
      const isProgress = notification.method === "notifications/progress";
      if (isProgress) deadline.renew();
      if (!addsToken || !isProgress) caller.notify(notification);
    },
  };
  return { params: addsToken ? withFields(params, { _meta: { progressToken: 0 } }) : params, channel };
}
