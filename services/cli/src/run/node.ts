import { readSecret } from "@toolyard/config/basics";
import { checkProxySettings } from "@toolyard/http-client";
import { isLoopback } from "@toolyard/http-server";
import { askOnTerminal, type NodeOptions, openNode, type ToolNode } from "@toolyard/node";
import { serviceOptions } from "../options/service-options.ts";
import { print } from "../output/print.ts";
import { serveMetrics, serviceLogger, serviceTracer, watchSignals } from "./lifecycle.ts";
import { approvalOf, editFormatOf, hubOf, type NodeFlags, sandboxOf, toolsOf } from "./node-flags.ts";
import { hostOf, metricsPortOf, portOf } from "./service-flags.ts";

const DEFAULT_PORT = 8080;

export async function serveNode(flags: NodeFlags): Promise<void> {
  checkProxySettings(process.env);
  const log = serviceLogger(flags.debug ? "debug" : flags.logLevel);
  const editFormat = editFormatOf(flags);
  const chosen = { tools: toolsOf(flags, editFormat), editFormat, sandbox: sandboxOf(flags) };
  const approval = approvalOf(flags);
  const hub = hubOf(flags);
  const metricsPort = metricsPortOf(flags);
  const port = portOf(flags.port, "TOOLYARD_NODE_PORT") ?? (hub?.address ? undefined : DEFAULT_PORT);
  const { stop, hurry } = watchSignals();
  const tracer = await serviceTracer("node", log);
  const shared = { ...(await serviceOptions(flags, (text) => log.warn(text))), tracer };
  // Only the flag counts, so that a variable meant for a gateway cannot expose its servers through a node.
  const servers =
    flags.mcpConfig === undefined
      ? undefined
      : await (await import("./local-servers.ts")).openLocalServers(shared, log);
  const options: NodeOptions = {
    ...shared,
    ...chosen,
    host: hostOf(flags),
    hub,
    localServers: servers?.service,
    onSessionEnd: servers?.release,
    allowedHosts: flags.allowedHost ?? [],
    token: flags.token ?? readSecret(process.env, "TOOLYARD_TOKEN"),
    rules: { directories: flags.directories, shellPatterns: flags.shellAllow ?? [], ...shared.ownPaths },
    approval: approval ?? shared.settings.node.approvalMode,
    askPerson: process.stdin.isTTY && process.stderr.isTTY ? askOnTerminal(process.stdin) : undefined,
    log,
  };
  const { protocol, hostname = "localhost" } = URL.parse(hub?.address?.url ?? "") ?? {};
  if (protocol === "http:" && !isLoopback(hostname)) {
    log.warn(
      "The hub's URL is not https://, so whoever is on the way there can approve anything on this node.",
    );
  }
  let node: ToolNode | undefined;
  try {
    node = await openNode(options);
    await serveMetrics({ metrics: shared.metrics, checkReady: node.checkReady }, options.host, metricsPort);
    print(startUpBanner(node, port === undefined ? undefined : await node.listen(port), options));
    const rejection = await Promise.race([stop, node.dial()]).catch((error) => error);
    if (rejection) throw new Error(`The hub has turned this node away. ${rejection.message}`);
    log.info("stopping once the running calls have ended");
  } finally {
    await node?.close(hurry);
    await servers?.close(hurry);
    await tracer?.close();
  }
}

function startUpBanner(
  node: ToolNode,
  url: string | undefined,
  { askPerson, sandbox, hub }: NodeOptions,
): string {
  const { token, rules, approver } = node;
  const here = askPerson ? "is asked here" : "is refused, since there is no terminal to ask on";
  const approvals = {
    prompt: hub ? `goes to the hub's inbox${url ? `; from other callers it ${here}` : ""}` : here,
    auto: `goes to the guardian${approver.mode === "auto" ? `, ${approver.guardian.name}` : ""}`,
    yolo: "is APPROVED UNSEEN, so whoever has the token can do all that this user can",
  };
  const list = (items: string[]): string => items.join(", ") || "none";
  return [
    ...(url ? [`The node is listening on ${url}/mcp`] : []),
    ...(url && !token.supplied ? [`Token: ${token.value}`] : []),
    ...(hub?.address ? [`The node is dialling ${hub.address.url} as "${hub.address.nodeId}"`] : []),
    `Tools: ${list(node.toolNames)}`,
    `Directories: ${list(rules.directories.map(({ path, access }) => `${path} (${access})`))}`,
    `Commands: ${list(rules.patterns.map(({ source }) => `"${source}"`))}`,
    ...(sandbox ? [`Sandbox: on, with${sandbox.hasNetwork ? "" : "out"} the network`] : []),
    `Approval: ${approver.mode}. Anything else ${approvals[approver.mode]}.`,
    ...node.disclosures,
  ].join("\n");
}
