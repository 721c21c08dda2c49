import { unescape as percentDecode } from "node:querystring";
import { isInheritedName } from "../environment/child-env.ts";
import { replaceInText, URL_IN_TEXT } from "./find-secrets.ts";
import { isCredential, PATH, withoutScheme, worthMasking } from "./target-secrets.ts";

// Credentials are masked in tools' results, where masking an ordinary value would make a result wrong. So
// a value counts only if its name, its place in a URL or its appearance says that it is a credential.

/** A name such as AUTH_URL, TOKEN_SCOPES or PROJECT_KEY is of something that is not itself secret. */
const ORDINARY_NAME =
  /(?:^|_)(?:ids?|name|user|username|email|region|zone|url|uri|endpoint|host|domain|issuer|audience|scopes?|header|provider|enabled|model|version|branch|commit|sha|ref|bucket|org|project|tenant|database|file|path|dir|(?:project|space|issue|sort|partition|primary|public)_keys?)$/;

const WHOLE_URL = /^[a-z][\w+.-]*:\/\/\S+$/i;
/** People leave / and # unescaped in a password, so it runs to the last @ before the query. */
const USER_INFO = /:\/\/([^/:@]*)(?::(?!\d+\/)([^?]*))?@/;
const FLAG = /^--?[A-Za-z][\w-]*$/;
const LABELLED = /^(?:--(?:env|header)=)?([\w.-]+)(?:=|:(?!\/\/)) *(.+)$/s;

interface ServerInputs {
  /** Variables and headers, by name. */
  named: Array<readonly [name: string, value: string | undefined]>;
  args?: string[];
}

/** Finds the team's credentials in a server's inputs. A part of a `personal` secret is not the team's. */
export function findCredentials({ named, args = [] }: ServerInputs, personal: string[]): string[] {
  const found = [
    ...named.flatMap(([name, value = ""]) => (isInheritedName(name) ? [] : inValue(name, value))),
    ...args.flatMap((arg, index) => inArgument(arg, args[index - 1] ?? "", args[index - 2] ?? "")),
  ];
  const isPersonal = (value: string): boolean => personal.some((secret) => secret.includes(value));
  return worthMasking(found.map(withoutScheme)).filter((value) => !isPersonal(value));
}

function inArgument(arg: string, previous: string, beforePrevious: string): string[] {
  const [, label, value] = LABELLED.exec(arg) ?? [];
  const labelled = label && value ? inValue(label, value) : inText(arg);
  // Some proxies take a header as two arguments: --headers Name value.
  const isValue = (FLAG.test(previous) && !arg.startsWith("--")) || beforePrevious === "--headers";
  // An argument with no name is as likely an id or a package as a key, so its appearance does not count.
  return isValue && isSecret(previous, arg) ? [arg, ...labelled] : labelled;
}

function inValue(name: string, value: string): string[] {
  const isWhole = isSecret(name, value) || (!isOrdinaryName(name) && looksGenerated(value));
  return [...(isWhole ? [value] : []), ...inText(value), ...inBasicHeader(value)];
}

function isSecret(name: string, value: string): boolean {
  return isCredential(name, value) && !isOrdinaryName(name) && !WHOLE_URL.test(value);
}

function isOrdinaryName(name: string): boolean {
  const words = name.replace(/([a-z0-9])([A-Z])/g, "$1_$2").replace(/\W+/g, "_");
  return ORDINARY_NAME.test(words.toLowerCase());
}

/** Finds the credentials in a connection string, a shell line or inline JSON. */
function inText(text: string): string[] {
  const found = [...text.matchAll(URL_IN_TEXT)].flatMap(([url]) => inUrl(url));
  replaceInText(text.replace(URL_IN_TEXT, " "), (secret) => {
    if (!PATH.test(secret)) found.push(secret);
    return secret;
  });
  return found;
}

function inUrl(url: string): string[] {
  const [userInfo = "", user = "", password] = USER_INFO.exec(url) ?? [];
  const [location = "", ...query] = url.replace(userInfo, "").split(/[?&#]/);
  const found = [
    ...(password ? [password] : [user].filter(looksGenerated)),
    ...location.split("/").filter((segment) => /^[\w=-]{20,}$/.test(segment) && looksGenerated(segment)),
    ...query.flatMap((pair) => {
      const [, name = "", value = pair] = /^([^=]*)=(.*)$/s.exec(pair) ?? [];
      return inValue(name, value);
    }),
  ];
  return found.flatMap((part) => [part, percentDecode(part)]);
}

/** A server that refuses such a header may quote the password in it. */
function inBasicHeader(value: string): string[] {
  const [, encoded] = /^Basic +(\S+)$/i.exec(value) ?? [];
  const [, password] = /:(.+)$/s.exec(Buffer.from(encoded ?? "", "base64").toString()) ?? [];
  return password ? [password] : [];
}

/** Generated keys switch between letters, digits and cases far more often than names and versions do. */
function looksGenerated(value: string): boolean {
  if (!/^[\w+/=.~-]{12,}$/.test(value) || PATH.test(value)) return false;
  const switches = value.match(/[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z](?![a-z]{2}))/g) ?? [];
  return switches.length >= 4;
}
