export { confineCommand } from "./command-sandbox.ts";
export { type Launch, SandboxError } from "./launch.ts";
export { sandboxSupport } from "./sandbox.ts";
export type { ServerSandboxOptions } from "./servers/options.ts";
export { ServerSandbox } from "./servers/server-sandbox.ts";
