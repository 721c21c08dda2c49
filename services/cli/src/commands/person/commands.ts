import { CLIENT_CONFIGS } from "@toolyard/clients";
import type { Command } from "commander";
import { apiCommand, jsonCommand, lazy } from "../flags.ts";

/** The commands with which a person gets their own machine and their AI clients to a gateway. */
export function addPersonCommands(program: Command): void {
  const loadLogin = (): Promise<typeof import("./login.ts")> => import("./login.ts");
  program
    .command("login <url>")
    .description("sign in to a gateway, which later commands then use")
    .option("--no-browser", "show a code to enter on another device")
    .option("--token <token>", "remember this token instead; - asks for it")
    .action(lazy(loadLogin, "login"));
  program
    .command("logout")
    .description("end your sign-in, and forget the gateway")
    .action(lazy(loadLogin, "logout"));
  jsonCommand(program, "whoami", "show which gateway commands use, and as whom").action(
    lazy(loadLogin, "whoami"),
  );

  apiCommand(
    program,
    "connect [client]",
    "add the gateway to an AI client's config; with no name, list the clients",
  )
    .option("--stdio", 'have the client start "toolyard stdio", which uses your sign-in')
    .option("--print", "print the entry, and change nothing")
    .option("--remove", "remove the entry")
    .addHelpText("after", `\nClients: ${CLIENT_CONFIGS.map(({ id }) => id).join(", ")}`)
    .action(lazy(() => import("./connect/connect.ts"), "connect"));
  apiCommand(program, "stdio", "serve the gateway's tools on standard input and output").action(
    lazy(() => import("./stdio/stdio.ts"), "stdio"),
  );
  jsonCommand(program, "doctor", "check the set-up, and say what to do about each fault").action(
    lazy(() => import("./doctor.ts"), "doctor"),
  );
}
