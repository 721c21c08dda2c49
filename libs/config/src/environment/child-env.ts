import { basename, delimiter, resolve } from "node:path";
import { type Env, readVariable } from "./env.ts";

const POSIX_NAMES: readonly string[] = ["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"];

/** The same names as the MCP SDK's stdio client passes on. */
const WINDOWS_NAMES: readonly string[] = [
  "APPDATA",
  "COMSPEC",
  "HOMEDRIVE",
  "HOMEPATH",
  "LOCALAPPDATA",
  "PATH",
  "PATHEXT",
  "PROCESSOR_ARCHITECTURE",
  "PROGRAMDATA",
  "PROGRAMFILES",
  "PROGRAMFILES(X86)",
  "PROGRAMW6432",
  "SYSTEMDRIVE",
  "SYSTEMROOT",
  "TEMP",
  "USERNAME",
  "USERPROFILE",
  "WINDIR",
];

const LOCALE_CATEGORIES = ["ALL", "COLLATE", "CTYPE", "MESSAGES", "MONETARY", "NUMERIC", "TIME"];

/** These describe the machine, and hold no secret. */
const MACHINE_NAMES: readonly string[] = [
  ...["LANG", "LANGUAGE", "TZ", "TMPDIR", "JAVA_HOME", "DOTNET_ROOT"],
  ...LOCALE_CATEGORIES.map((category) => `LC_${category}`),
  ...["NODE_USE_ENV_PROXY", "NODE_USE_SYSTEM_CA", "UV_NATIVE_TLS"],
];

/** These name the files of the certificate authorities that a program trusts. */
const CERTIFICATE_NAMES: readonly string[] = [
  ...["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE"],
  ...["CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT", "AWS_CA_BUNDLE"],
];

/** Programs read these in upper or lower case. */
const PROXY_NAMES: readonly string[] = ["HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"];

/** These say where the container engine is, which only its own commands need to know. */
const ENGINE_NAMES: readonly string[] = [
  ...["DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "DOCKER_CERT_PATH", "DOCKER_TLS_VERIFY"],
  ...["CONTAINER_HOST", "CONTAINER_CONNECTION", "XDG_RUNTIME_DIR"],
];
const ENGINE_COMMAND = /^(?:docker|docker-compose|podman|nerdctl)(?:\.exe)?$/;

/** Whether a child inherits the variable, and its value is never a secret. */
export function isInheritedName(name: string): boolean {
  return [POSIX_NAMES, WINDOWS_NAMES, MACHINE_NAMES, CERTIFICATE_NAMES].some((names) => names.includes(name));
}

/** The variables that a child inherits, with the server's own on top. */
export function childEnv(
  parent: Env,
  own: Env,
  command: string,
  platform = process.platform,
): Record<string, string> {
  const names = [
    ...(platform === "win32" ? WINDOWS_NAMES : POSIX_NAMES),
    ...MACHINE_NAMES,
    ...CERTIFICATE_NAMES,
    ...(ENGINE_COMMAND.test(basename(command)) ? ENGINE_NAMES : []),
  ];
  const inherited = names
    .filter((name) => readVariable(own, name, platform) === undefined)
    .map((name) => [name, inheritedValue(name, readVariable(parent, name, platform))]);
  const all = [...inherited, ...inheritedProxies(parent, own), ...Object.entries(own)];
  return Object.fromEntries(all.filter(([, value]) => value !== undefined));
}

/** The proxy variables that a child inherits. A proxy's URL may hold a password. */
export function inheritedProxies(parent: Env, own: Env): Array<[name: string, value: string]> {
  const isIn = (env: Env, name: string): boolean =>
    Object.keys(env).some((key) => key.toUpperCase() === name);
  // The entry's own variable replaces both spellings, since programs differ in which they prefer.
  const names = PROXY_NAMES.filter((name) => !isIn(own, name));
  const inherited = Object.entries(parent).flatMap(
    ([name, value]): Array<[string, string]> =>
      value && names.includes(name.toUpperCase()) ? [[name, value]] : [],
  );
  const hasExceptions = isIn(own, "NO_PROXY") || isIn(Object.fromEntries(inherited), "NO_PROXY");
  // Most programs would otherwise send the proxy their requests to this machine.
  return inherited.length === 0 || hasExceptions
    ? inherited
    : [...inherited, ["NO_PROXY", "localhost,127.0.0.1"]];
}

export function withoutProxies(env: Env): Env {
  return Object.fromEntries(
    Object.entries(env).filter(([name]) => !PROXY_NAMES.includes(name.toUpperCase())),
  );
}

/** The files and folders of certificate authorities that children inherit, and so must be able to read. */
export function certificatePaths(parent: Env): string[] {
  return CERTIFICATE_NAMES.flatMap(
    (name) => inheritedValue(name, parent[name])?.split(delimiter) ?? [],
  ).filter(Boolean);
}

/** A child may start in another folder, so the path of a certificate is made absolute. */
function inheritedValue(name: string, value: string | undefined): string | undefined {
  if (!value || !CERTIFICATE_NAMES.includes(name)) return value;
  return value
    .split(delimiter)
    .filter(Boolean)
    .map((path) => resolve(path))
    .join(delimiter);
}
