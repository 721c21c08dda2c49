import { namesIn } from "./references.ts";
import type { ServerConfig } from "./server.ts";

export const USER_DIR = "TOOLYARD_USER_DIR";

/** Whether the entry names `${TOOLYARD_USER_DIR}`, so that each person needs processes of their own. */
export function usesUserDir(server: ServerConfig): boolean {
  if (server.transport !== "stdio") return false;
  const { command, args, env, cwd = "", envFile = "", sandbox } = server;
  const folders = sandbox ? [...sandbox.read, ...sandbox.write] : [];
  return [command, ...args, ...Object.values(env), cwd, envFile, ...folders].some((text) =>
    namesIn(text, "braced-or-bare").includes(USER_DIR),
  );
}
