import { type Env, isSecretName, isToolyardSecret } from "@toolyard/config";

/** Shorter values, such as Ollama's placeholder key, are found in innocent variables too. */
const MIN_SECRET_IN_TEXT = 8;

/** These variables would make bash run more than the approved command, or run it in another folder. */
const BASH_START_UP =
  /^(?:BASH_ENV|BASH_FUNC_.*|BASHOPTS|SHELLOPTS|ENV|CDPATH|GLOBIGNORE|POSIXLY_CORRECT|PWD)$/;

/** What commands inherit: the node's environment, less its own secrets and whatever looks like one. */
export function shellEnvironment(env: Env, secrets: string[], passed: string[]): Record<string, string> {
  const holdsSecret = (value: string): boolean =>
    secrets.some((secret) =>
      secret.length < MIN_SECRET_IN_TEXT ? value.trim() === secret : value.includes(secret),
    );
  const inherited = Object.entries(env).flatMap(([name, value]) => {
    if (value === undefined || name.startsWith("TOOLYARD_") || BASH_START_UP.test(name)) return [];
    if (isToolyardSecret(name)) return [];
    // The agent's socket is a path, and git needs it.
    const isWanted = name === "SSH_AUTH_SOCK" || passed.includes(name) || !isSecretName(name);
    return isWanted && !holdsSecret(value) ? [[name, value]] : [];
  });
  return Object.fromEntries(inherited);
}
