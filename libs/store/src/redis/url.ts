import { unescape as percentDecode } from "node:querystring";
import { StoreError } from "../store-error.ts";

const SENTINEL_PORT = 26379;
const SENTINEL_URL =
  /^redis(?<tls>s?)\+sentinel:\/\/(?:(?<credentials>[^/?#]*)@)?(?<hosts>[^/?#@]+)\/(?<name>[\w.-]+)(?:\/(?<db>\d*))?(?:\?(?<query>[^#]*))?$/;
const BAD_ESCAPE = /%(?![0-9a-f]{2})/i;
const ESCAPES = "In a password, write / as %2F, # as %23, ? as %3F, & as %26 and % as %25.";

export interface SentinelAddress {
  hasTls: boolean;
  sentinels: Array<{ host: string; port: number }>;
  /** The name under which the sentinels monitor the primary. */
  name: string;
  db: number;
  username?: string;
  password?: string;
  sentinelUsername?: string;
  sentinelPassword?: string;
}

/** `label` names the Redis in messages, and holds no password. */
export function parseRedisUrl(url: string): { label: string; sentinel?: SentinelAddress } {
  if (/^\w*[+-]?sentinel:/.test(url)) return parseSentinelUrl(url);
  const parsed = URL.parse(url);
  const credentials = `${parsed?.username}${parsed?.password}`;
  const isWellFormed = /^rediss?:\/\//.test(url) && /^(\/\d*)?$/.test(parsed?.pathname ?? "");
  if (parsed?.host && isWellFormed && !parsed.hash && !BAD_ESCAPE.test(credentials))
    return { label: parsed.host };
  throw new StoreError(
    `The Redis URL must be redis://[user:password@]host[:port][/database], or rediss:// for TLS, or redis+sentinel:// for Sentinel. ${ESCAPES}`,
  );
}

function parseSentinelUrl(url: string): { label: string; sentinel: SentinelAddress } {
  const { tls, credentials = "", hosts, name, db, query = "" } = SENTINEL_URL.exec(url)?.groups ?? {};
  if (!hosts || !name || BAD_ESCAPE.test(url)) throw badSentinelUrl();
  // A plus sign in a password is not a space.
  const parameters = new URLSearchParams(query.replaceAll("+", "%2B"));
  if ([...parameters.keys()].some((key) => !/^sentinel_(username|password)$/.test(key)))
    throw badSentinelUrl();
  const [username = "", ...password] = credentials.split(":");
  const sentinel = {
    hasTls: tls === "s",
    sentinels: hosts.split(",").map(parseHost),
    name,
    db: Number(db ?? 0),
    username: percentDecode(username),
    password: percentDecode(password.join(":")),
    sentinelUsername: parameters.get("sentinel_username") ?? undefined,
    sentinelPassword: parameters.get("sentinel_password") ?? undefined,
  };
  return { label: `"${name}" of the sentinels ${hosts}`, sentinel };
}

function parseHost(text: string): { host: string; port: number } {
  const parsed = URL.parse(`redis://${text}`);
  if (!parsed?.hostname) throw badSentinelUrl();
  return { host: parsed.hostname.replace(/^\[|\]$/g, ""), port: Number(parsed.port || SENTINEL_PORT) };
}

function badSentinelUrl(): StoreError {
  return new StoreError(
    `A Sentinel URL must be redis+sentinel://[user:password@]host[:port][,host[:port]...]/name[/database][?sentinel_username=...&sentinel_password=...], or rediss+sentinel:// for TLS. ${ESCAPES}`,
  );
}
