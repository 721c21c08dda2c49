export { type CheckHost, createHostCheck, isLoopback } from "./hosts.ts";
export {
  bareToken,
  bearerIn,
  createBearerCheck,
  createTokenCheck,
  loadToken,
  type StartUpToken,
} from "./tokens.ts";
