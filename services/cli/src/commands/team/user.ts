import { shellWord } from "@toolyard/config";
import { bodyOf, type ClientFlags, nameParam, withApi } from "../../client/api-client.ts";
import { readAllPages } from "../../client/pages.ts";
import { UsageError } from "../../output/exit.ts";
import { print, printJson, table, warn } from "../../output/print.ts";

/** The gateway validates the role. */
type UserFlags = ClientFlags & { role?: "admin" | "member" };

export async function add(name: string, flags: UserFlags & { profile?: string[] }): Promise<void> {
  const { role, profile } = flags;
  const user = await withApi(flags, (api) => bodyOf(api.users.$post({ json: { name, role, profile } })));
  if (user.role === "member" && !user.profile) {
    warn(
      `There is no profile "default", so "${name}" sees no tools yet. Make a profile with "toolyard profile set NAME", which allows everything unless you give --allow. Then: toolyard user set ${shellWord(name)} --profile NAME`,
    );
  }
  if (flags.json) printJson(user);
  else print(`Added "${name}". Make a token with: toolyard token create --user ${shellWord(name)}`);
}

export async function list(flags: ClientFlags): Promise<void> {
  const users = await withApi(flags, (api) =>
    readAllPages("users", (query) => bodyOf(api.users.$get({ query }))),
  );
  if (flags.json) return printJson({ users });
  if (users.length === 0) return print('No users. Add one with "toolyard user add".');
  const rows = users.map(({ name, role, profile = "-", source, disabled, shutOut = "" }) => [
    name,
    role,
    [profile].flat().join(","),
    source,
    disabled ? "disabled" : shutOut,
  ]);
  print(table([["NAME", "ROLE", "PROFILE", "SOURCE", ""], ...rows]));
}

export async function set(name: string, flags: UserFlags & { profile?: string[] | false }): Promise<void> {
  const json = { role: flags.role, profile: flags.profile === false ? null : flags.profile };
  if (json.role === undefined && json.profile === undefined)
    throw new UsageError("Give --role, --profile or --no-profile.");
  const user = await withApi(flags, (api) => bodyOf(api.users[":name"].$patch({ ...nameParam(name), json })));
  if (flags.json) return printJson(user);
  const names = [user.profile ?? []].flat().map((one) => `"${one}"`);
  const profile =
    names.length > 0 ? `the profile${names.length > 1 ? "s" : ""} ${names.join(", ")}` : "no profile";
  print(`"${user.name}" is now ${user.role === "admin" ? "an admin" : "a member"} with ${profile}.`);
}

export async function disable(name: string, flags: ClientFlags): Promise<void> {
  await withApi(flags, (api) => api.users[":name"].disable.$post(nameParam(name)));
  print(`Disabled "${name}". Their jobs and connections have been ended.`);
}

export async function enable(name: string, flags: ClientFlags): Promise<void> {
  await withApi(flags, (api) => api.users[":name"].enable.$post(nameParam(name)));
  print(`Enabled "${name}".`);
}

export async function remove(name: string, flags: ClientFlags): Promise<void> {
  await withApi(flags, (api) => api.users[":name"].$delete(nameParam(name)));
  print(`Removed "${name}".`);
}
