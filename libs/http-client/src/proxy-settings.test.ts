import { expect, test } from "vitest";
import { checkBeforeProxy } from "./address-rules.ts";
import { checkProxySettings, proxyFor } from "./proxy-settings.ts";
import { parseRetryAfter } from "./retry-after.ts";

const PROXIES = { HTTPS_PROXY: "http://secure:3128", HTTP_PROXY: "plain:8080" };
const via = (url, env = {}) => proxyFor(new URL(url), { ...PROXIES, ...env })?.host;

test("each scheme has its own proxy, whose name in lower case wins unless it is empty", () => {
  expect(["https", "wss", "http", "ws"].map((scheme) => via(`${scheme}://a.example`))).toEqual([
    ...["secure:3128", "secure:3128", "plain:8080", "plain:8080"],
  ]);
  expect(via("https://a.example", { https_proxy: " http://lower:1/ " })).toBe("lower:1");
  expect(via("https://a.example", { https_proxy: "" })).toBe("secure:3128");
  expect(via("https://a.example", { HTTPS_PROXY: "" })).toBeUndefined();
});

test.each(["localhost", "app.localhost", "127.0.0.1", "127.8.0.1", "[::1]", "0.0.0.0"])(
  "%s is never reached through a proxy",
  (host) => expect(via(`http://${host}:8080`)).toBeUndefined(),
);

test.each([
  ["*", "https://a.example", true],
  ["corp.example", "https://corp.example", true],
  ["corp.example", "https://wiki.corp.example.", true],
  ["corp.example", "https://notcorp.example", false],
  [".Corp.Example", "https://corp.example", true],
  ["*.corp.example", "https://a.b.corp.example", true],
  ["one.example, two.example;three.example", "https://two.example", true],
  [",", "https://a.example", false],
  ["a.example:8443", "https://a.example:8443", true],
  ["a.example:8443", "https://a.example", false],
  ["a.example:443", "https://a.example", true],
  ["10.0.0.0/8", "http://10.1.2.3", true],
  ["10.0.0.0/8", "http://11.1.2.3", false],
  ["10.0.0.0/8", "http://[fd00::1]", false],
  ["10.0.0.0/8", "http://a.example", false],
  ["0.0.5", "http://10.0.0.5", false],
  ["fd00::/8", "http://[fd00::1]", true],
  ["fd00:0::1", "http://[fd00::1]", true],
  ["[fd00::1]:81", "http://[fd00::1]:81", true],
])("NO_PROXY=%s exempts %s: %s", (list, url, isExempt) => {
  for (const name of ["NO_PROXY", "no_proxy"])
    expect(via(url, { [name]: list }) === undefined).toBe(isExempt);
});

test.each([
  ["http://ada:pa#ss@proxy:3128", "Percent-encode"],
  ["http://ada:12/ss@proxy:3128", "Percent-encode"],
  ["http://ada:100%@proxy:3128", "Percent-encode"],
  ["socks5://ada:pass@proxy:1080", "must name an http:// or https:// proxy"],
])("the proxy %s is refused, and not quoted", (HTTPS_PROXY, reason) => {
  expect(() => checkProxySettings({ HTTPS_PROXY })).toThrow(reason);
  expect(() => checkProxySettings({ HTTPS_PROXY })).not.toThrow("ada");
});

test("a name that leads inwards here is not handed to a proxy for a public request", async () => {
  await expect(checkBeforeProxy("localhost", "public")).rejects.toThrow("not public");
  await expect(checkBeforeProxy("localhost", "private")).resolves.toBeUndefined();
});

test("Retry-After is a number of seconds or a date, up to a day", () => {
  const now = Date.parse("2026-01-01T00:00:00Z");
  const headers = [
    "7",
    " 1.5",
    "Thu, 01 Jan 2026 00:02:00 GMT",
    "Wed, 31 Dec 2025 00:00:00 GMT",
    "1767225600",
  ];
  expect(headers.map((header) => parseRetryAfter(header, now))).toEqual([7, 2, 120, 0, 86_400]);
  for (const header of [undefined, "", "soon", "-1"]) expect(parseRetryAfter(header, now)).toBeUndefined();
});
