import { Failure, type JsonObject } from "@toolyard/base";
import { Hono } from "hono";
import type { AppEnv } from "../../inbound/http/context.ts";
import { CORE_SCHEMA, listReply, MAX_RESULTS, reply } from "./protocol.ts";

const UNIQUE = { required: true, uniqueness: "server" };
const UNSUPPORTED = { supported: false };

const ATTRIBUTES = {
  User: [
    attribute("userName", UNIQUE),
    attribute("active", { type: "boolean" }),
    attribute("displayName"),
    complex(
      "name",
      ["formatted", "givenName", "middleName", "familyName"].map((name) => attribute(name)),
    ),
    complex("emails", [attribute("value"), attribute("type"), attribute("primary", { type: "boolean" })], {
      multiValued: true,
    }),
    complex("groups", [attribute("value"), attribute("display")], {
      multiValued: true,
      mutability: "readOnly",
    }),
  ],
  Group: [
    attribute("displayName", UNIQUE),
    complex("members", [attribute("value"), attribute("display")], { multiValued: true }),
  ],
};

const SCHEMAS = Object.entries(ATTRIBUTES).map(([name, attributes]) => ({
  schemas: [`${CORE_SCHEMA}:Schema`],
  id: `${CORE_SCHEMA}:${name}`,
  name,
  attributes,
}));

const RESOURCE_TYPES = SCHEMAS.map(({ id: schema, name }) => ({
  schemas: [`${CORE_SCHEMA}:ResourceType`],
  id: name,
  name,
  endpoint: `/${name}s`,
  schema,
}));

const CONFIG = {
  schemas: [`${CORE_SCHEMA}:ServiceProviderConfig`],
  patch: { supported: true },
  filter: { supported: true, maxResults: MAX_RESULTS },
  bulk: { ...UNSUPPORTED, maxOperations: 0, maxPayloadSize: 0 },
  changePassword: UNSUPPORTED,
  sort: UNSUPPORTED,
  etag: UNSUPPORTED,
  authenticationSchemes: [
    { type: "oauthbearertoken", name: "Bearer token", description: "A Toolyard token with the admin scope." },
  ],
};

/** The routes by which a provider learns what is supported (RFC 7644, section 4). */
export function discoveryRoutes(): Hono<AppEnv> {
  return new Hono<AppEnv>()
    .get("/ServiceProviderConfig", () => reply(CONFIG))
    .get("/ResourceTypes/:id?", (c) => oneOrAll(RESOURCE_TYPES, c.req.param("id")))
    .get("/Schemas/:id?", (c) => oneOrAll(SCHEMAS, c.req.param("id")));
}

function oneOrAll(resources: JsonObject[], id: string | undefined): Response {
  if (id === undefined) return listReply(resources);
  const found = resources.find((resource) => resource.id === id);
  if (found) return reply(found);
  throw new Failure("not_found", "There is no such resource.");
}

function attribute(name: string, more: JsonObject = {}): JsonObject {
  const usual = { type: "string", multiValued: false, required: false, caseExact: false };
  return { name, ...usual, mutability: "readWrite", returned: "default", uniqueness: "none", ...more };
}

function complex(name: string, subAttributes: JsonObject[], more: JsonObject = {}): JsonObject {
  return attribute(name, { type: "complex", subAttributes, ...more });
}
