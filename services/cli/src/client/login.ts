import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { objectOf } from "@toolyard/base";
import { defaultPaths, readNamedFile, saveFile } from "@toolyard/config/basics";

/** What `toolyard login` remembers. A token that the person gave has no refresh token and no expiry. */
export interface Login {
  url: string;
  token: string;
  refreshToken?: string;
  expiresAt?: number;
}

/** It is in Toolyard's own config folder, which servers' sandboxes hide. */
function loginFile(): string {
  return join(dirname(defaultPaths(process.env).settings), "login.json");
}

export function readLogin(): Login | undefined {
  const file = loginFile();
  if (!existsSync(file)) return undefined;
  const text = readNamedFile(file, "toolyard login");
  try {
    const { url, token, ...rest } = objectOf(JSON.parse(text));
    if (typeof url === "string" && typeof token === "string") return { ...rest, url, token };
  } catch {
    // The parser's message would quote the file, and so perhaps a token.
  }
  throw new Error(`${file} is damaged. Run "toolyard logout", and then sign in again.`);
}

export function saveLogin(login: Login): Promise<void> {
  return saveFile(loginFile(), `${JSON.stringify(login, null, 2)}\n`);
}

export function forgetLogin(): Promise<void> {
  return rm(loginFile(), { force: true });
}
