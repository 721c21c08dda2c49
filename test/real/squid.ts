import { once } from "node:events";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { createServer } from "node:tls";
import { onTestFinished } from "vitest";
import { scratch } from "../fixtures/scratch.mjs";
import { loopbackCertificate } from "../support/certificate.mjs";
import { readyOrKilled, start } from "../support/processes.mjs";
import { freePort } from "../support/redis.mjs";

export const PASSWORD = "p@ss/word-of-the-proxy";
const HOSTS = ["mcp", "plain", "docs", "id", "registry", "models", "hooks", "jina", "hub"];

/**
 * A company's network. Only its proxy, a real Squid that wants a password, can resolve the names under
 * outside.test, and their certificate is the company's own. As by default, Squid tunnels only to the HTTPS port.
 */
export async function companyNetwork() {
  const at = scratch();
  // As root, Squid changes to another user before it opens its files.
  chmodSync(at(""), 0o777);
  const { file, cert, key } = loopbackCertificate(at(""), "DNS:*.outside.test");
  const backends = new Map();
  const tls = createServer({ cert, key }, (socket) => {
    const backend = connect(backends.get(socket.servername), "127.0.0.1");
    for (const [from, to] of [
      [socket, backend],
      [backend, socket],
    ])
      from
        .on("error", () => {})
        .on("close", () => to.destroy())
        .pipe(to);
  });
  await once(tls.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => tls.close());

  const port = await freePort();
  const names = [...HOSTS.map((host) => `${host}.outside.test`), "vault.internal"];
  writeFileSync(at("hosts"), `127.0.0.1 ${names.join(" ")}\n`);
  const check = `while read -r user word; do [ "$word" = "${encodeURIComponent(PASSWORD)}" ] || [ "$word" = "${PASSWORD}" ] && echo OK || echo ERR; done`;
  writeFileSync(at("check"), `#!/bin/sh\n${check}\n`, { mode: 0o755 });
  writeFileSync(
    at("squid.conf"),
    `http_port 127.0.0.1:${port}
hosts_file ${at("hosts")}
dns_nameservers 127.0.0.1
auth_param basic program ${at("check")}
acl users proxy_auth REQUIRED
acl known dstdomain -n ${names.join(" ")}
acl https port ${tls.address().port}
http_access deny !users
http_access deny CONNECT !https
http_access allow known
http_access deny all
access_log stdio:${at("access.log")}
cache_log /dev/null
cache deny all
cache_effective_user nobody
pid_filename none
pinger_enable off
mime_table /dev/null
icon_directory ${at("")}
error_directory ${at("")}
unlinkd_program /bin/true
logfile_daemon /bin/true
visible_hostname proxy
netdb_filename none
shutdown_lifetime 0 seconds
`,
  );
  const squid = start("squid", ["-N", "-d1", "-f", at("squid.conf")]);
  onTestFinished(() => squid.stop("SIGKILL"));
  await readyOrKilled(squid, /Accepting HTTP Socket connections/);

  const proxy = `http://ada:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}`;
  return {
    proxy,
    address: `127.0.0.1:${port}`,
    env: { HTTPS_PROXY: proxy, http_proxy: proxy, NODE_EXTRA_CA_CERTS: file },
    log: () => readFileSync(at("access.log"), "utf8"),
    /** Puts a loopback server outside the company, and gives its URL there. */
    publish(host, url) {
      const { port: backend, pathname } = new URL(url);
      backends.set(`${host}.outside.test`, Number(backend));
      return `https://${host}.outside.test:${tls.address().port}${pathname.replace(/\/$/, "")}`;
    },
  };
}
