export type Env = Record<string, string | undefined>;

/** Windows ignores the case of a variable's name, but a copy of `process.env` does not. */
export function readVariable(env: Env, name: string, platform = process.platform): string | undefined {
  if (Object.hasOwn(env, name)) return env[name];
  if (platform !== "win32") return undefined;
  return Object.entries(env).find(([key]) => key.toUpperCase() === name.toUpperCase())?.[1];
}
