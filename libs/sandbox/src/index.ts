export { confineCommand } from "./command-sandbox.ts";
export { type Launch, SandboxError } from "./launch.ts";
export { type SandboxSupport, sandboxSupport } from "./sandbox.ts";
export type { SandboxRules, ServerSandboxOptions } from "./servers/options.ts";
export { ServerSandbox } from "./servers/server-sandbox.ts";
