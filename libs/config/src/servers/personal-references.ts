import { namesIn, type Reference, referencesIn } from "../environment/references.ts";
import { USER_DIR } from "../environment/variables.ts";
import type { ServerConfig } from "../schema/server-config.ts";

/** The server's `${user:NAME}` references. */
export function personalSecretsOf(server: ServerConfig): Reference[] {
  if (server.transport === "local") return [];
  const texts = (server.transport === "stdio" ? [server.env] : [server.headers, server.query ?? {}]).flatMap(
    Object.values,
  );
  return texts.flatMap((text) => referencesIn(text, "braced")).filter(({ isPersonal }) => isPersonal);
}

/** Whether the entry names `${TOOLYARD_USER_DIR}`, so that each person needs processes of their own. */
export function usesUserDir(server: ServerConfig): boolean {
  if (server.transport !== "stdio") return false;
  const { command, args, env, cwd = "", envFile = "", sandbox } = server;
  const folders = sandbox ? [...sandbox.read, ...sandbox.write] : [];
  return [command, ...args, ...Object.values(env), cwd, envFile, ...folders].some((text) =>
    namesIn(text, "braced-or-bare").includes(USER_DIR),
  );
}
