import { objectOf } from "@toolyard/base";
import { type Adapter, type AdapterFactory, type AdapterPayload, errors, Provider } from "oidc-provider";
import { type Artifacts, artifactIdOf } from "./artifacts.ts";
import type { Connections } from "./connections.ts";
import type { Registrations } from "./registrations.ts";

/** Two windows of one client may send the same refresh token. Within this time of its first use, that is not theft. */
const REFRESH_GRACE_MS = 60_000;
const MAX_USER_AGENT = 100;

export interface Records {
  artifacts: Artifacts;
  registrations: Registrations;
  connections: Connections;
}

const NOTHING_STORED: Adapter = {
  upsert: async () => {},
  find: async () => {},
  findByUid: async () => {},
  findByUserCode: async () => {},
  consume: async () => {},
  destroy: async () => {},
  // Every code and token works only while its grant exists, so they are left to expire.
  revokeByGrantId: async () => {},
};

/** Tells oidc-provider how each of its models is stored. */
export function createAdapters({ artifacts, registrations, connections }: Records): AdapterFactory {
  return (kind) => {
    if (kind === "Client") return clientAdapter(registrations);
    return kind === "Grant" ? grantAdapter(connections) : artifactAdapter(kind, artifacts);
  };
}

function clientAdapter(registrations: Registrations): Adapter {
  return {
    ...NOTHING_STORED,
    upsert: registrations.add,
    // A URL is not looked up here, so that the library reads its metadata document.
    find: async (id) => (URL.canParse(id) ? undefined : (await registrations.find(id))?.metadata),
  };
}

/** What the library calls a grant is a connection. */
function grantAdapter(connections: Connections): Adapter {
  return {
    ...NOTHING_STORED,
    async find(id) {
      const { client, owner, scopes = [] } = (await connections.find(id)) ?? {};
      return (
        client && { jti: id, accountId: owner, clientId: client.id, openid: { scope: scopes.join(" ") } }
      );
    },
    destroy(id) {
      const isAsked = Provider.ctx?.oidc.route === "revocation";
      return connections.end(
        id,
        isAsked ? "The client signed out." : "A code or a token was used twice.",
        isAsked,
      );
    },
  };
}

function artifactAdapter(kind: string, artifacts: Artifacts): Adapter {
  const graceMs = kind === "RefreshToken" ? REFRESH_GRACE_MS : 0;
  return {
    ...NOTHING_STORED,
    upsert: (value, payload, lifeSeconds = 0) =>
      artifacts.add(artifactIdOf(kind, value), storedPartOf(payload), lifeSeconds),
    async find(value) {
      const { payload, consumedAt } = (await artifacts.get(artifactIdOf(kind, value))) ?? {};
      const consumed = consumedAt !== undefined && (graceMs === 0 || Date.now() - consumedAt > graceMs);
      return payload && { ...payload, jti: value, consumed };
    },
    async consume(value) {
      const isFirst = await artifacts.consume(artifactIdOf(kind, value));
      if (!isFirst && graceMs === 0) throw new errors.InvalidGrant("the code has been used");
    },
    destroy: (value) => artifacts.delete(artifactIdOf(kind, value)),
  };
}

/** Leaves out `jti`, which is the secret itself, and bounds what a device's anonymous request can store. */
function storedPartOf({ jti: _secret, params, deviceInfo, ...rest }: AdapterPayload): AdapterPayload {
  if (!params) return rest;
  const { ip, ua } = objectOf(deviceInfo);
  return {
    ...rest,
    params: { scope: params.scope },
    deviceInfo: { ip, ua: String(ua).slice(0, MAX_USER_AGENT) },
  };
}
