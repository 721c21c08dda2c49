export { networkOf, WrongNetwork } from "./address-rules.ts";
export { isPrivateAddress } from "./addresses.ts";
export { ConnectError, networkReasonOf } from "./errors.ts";
export { HttpAgent, httpFetch } from "./http-agent.ts";
export { checkProxySettings } from "./proxy-settings.ts";
export { parseRetryAfter } from "./retry-after.ts";
export type { Dial } from "./router.ts";
export { webSocketAgentFor } from "./web-socket-agent.ts";
