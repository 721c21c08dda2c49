export { type Grant, Grants } from "./grants.ts";
export { type OAuthServer, ProtectedResource, usesOAuth } from "./protected-resource.ts";
export { Refresher } from "./refresher.ts";
export { type Callback, SignIns, type SignOut } from "./sign-ins.ts";
export { SsrfGuard } from "./ssrf-guard.ts";
