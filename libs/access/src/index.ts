export { type CheckHost, createHostCheck, isLoopback } from "./hosts.ts";
export {
  bareToken,
  bearerIn,
  createBearerCheck,
  createDigestCheck,
  digestOf,
  loadToken,
  type StartUpToken,
} from "./tokens.ts";
