export { type Launch, SandboxError } from "./launch.ts";
export {
  type SandboxRules,
  type SandboxSupport,
  ServerSandbox,
  type ServerSandboxOptions,
} from "./server-sandbox.ts";
