import { shellWord } from "@toolyard/config/basics";
import {
  type ApiClient,
  ApiError,
  bodyOf,
  type ClientFlags,
  nameParam,
  withApi,
} from "../../client/api-client.ts";
import { readAllPages } from "../../client/pages.ts";
import { UsageError } from "../../output/exit.ts";
import { print, printJson, printStderr, table, warn } from "../../output/print.ts";

/** The gateway validates the role. */
type UserFlags = ClientFlags & { role?: "admin" | "member" };

type NewUserFlags = UserFlags & { profile?: string[] };

export async function add(name: string, flags: NewUserFlags): Promise<void> {
  const user = await withApi(flags, (api) => addUser(api, name, flags));
  if (flags.json) printJson(user);
  else print(`Added "${name}". Make them a link to sign in with: toolyard user invite ${shellWord(name)}`);
}

/** Adds the user first, unless there is one of that name. */
export async function invite(name: string, flags: NewUserFlags): Promise<void> {
  const invitation = await withApi(flags, async (api) => {
    await addUser(api, name, flags).catch((error) => {
      if (!(error instanceof ApiError && error.code === "conflict")) throw error;
      if (flags.role ?? flags.profile)
        throw new UsageError(
          `${error.message} To change a user's role or profiles, use "toolyard user set".`,
        );
    });
    return bodyOf(api.users[":name"].invitation.$post(nameParam(name)));
  });
  invitation.warnings.forEach(warn);
  if (flags.json) return printJson(invitation);
  print(invitation.url);
  printStderr(`Send this to ${name}. It signs one browser in, until ${invitation.expiresAt}.`);
}

async function addUser(api: ApiClient, name: string, { role, profile }: NewUserFlags): Promise<object> {
  const user = await bodyOf(api.users.$post({ json: { name, role, profile } }));
  if (user.role === "member" && !user.profile) {
    warn(
      `There is no profile "default", so "${name}" sees no tools yet. Make a profile with "toolyard profile set NAME", which allows everything unless you give --allow. Then: toolyard user set ${shellWord(name)} --profile NAME`,
    );
  }
  return user;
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
