import { messageOf, objectOf, stringOf } from "@toolyard/base";

const UNTRUSTED_CERTIFICATE = /SELF_SIGNED_CERT|UNABLE_TO_(?:GET_ISSUER_CERT|VERIFY_LEAF_SIGNATURE)/;

/** No connection was made, or a proxy turned the request away, so the request is known not to have run. */
export class ConnectError extends Error {
  constructor(cause: unknown, proxy?: URL) {
    super(proxy ? describeProxied(cause, proxy) : networkReasonOf(cause), { cause });
  }
}

/** Why a request failed, in words that continue a sentence and name neither a path nor a credential. */
export function networkReasonOf(error: unknown): string {
  if (error instanceof ConnectError) return error.message;
  // `fetch` says only "fetch failed", and a name with several addresses fails with one error for each.
  if (error instanceof TypeError && error.cause) return networkReasonOf(error.cause);
  if (error instanceof AggregateError) return networkReasonOf(error.errors[0]);
  const code = stringOf(objectOf(error).code);
  const advice = UNTRUSTED_CERTIFICATE.test(code)
    ? " (to trust its certificate authority, name that file in NODE_EXTRA_CA_CERTS)"
    : "";
  return (messageOf(error) || code) + advice;
}

/** The status with which a proxy refused. Undici gives it only in its message. */
export function proxyStatusOf(error: unknown): number | undefined {
  const [, status] = /^Proxy [\w ]+ \((\d{3})\)/.exec(messageOf(error)) ?? [];
  return status ? Number(status) : undefined;
}

export function describeProxyRefusal({ host }: URL, status: number): string {
  return status === 407
    ? `the proxy ${host} asks for a user and a password that it accepts (HTTP 407); they go in the proxy's URL`
    : `the proxy ${host} answered HTTP ${status}; hosts that need no proxy go in NO_PROXY`;
}

function describeProxied(cause: unknown, proxy: URL): string {
  const status = proxyStatusOf(cause);
  return status
    ? describeProxyRefusal(proxy, status)
    : `through the proxy ${proxy.host}, ${networkReasonOf(cause)}`;
}
