import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

/** A self-signed certificate for 127.0.0.1, in `folder`. Node trusts it if NODE_EXTRA_CA_CERTS names its `file`. */
export function loopbackCertificate(folder, names = "IP:127.0.0.1") {
  const [file, keyFile] = ["certificate.pem", "key.pem"].map((name) => join(folder, name));
  const subject = ["-subj", "/CN=test", "-addext", `subjectAltName=${names}`];
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", keyFile];
  execFileSync("openssl", ["req", "-x509", ...key, ...subject, "-out", file], { stdio: "ignore" });
  return { file, cert: readFileSync(file), key: readFileSync(keyFile) };
}
