import { type JsonObject, messageOf, parsePayload } from "@toolyard/base";
import { bodyOf, type ClientFlags, withApi } from "../../client/api-client.ts";
import { UsageError } from "../../output/exit.ts";
import { print, printJson, warn } from "../../output/print.ts";

const VERDICTS = {
  allow: "Allowed.",
  deny: "Denied.",
  prompt: "Allowed once a person approves.",
  auto: "Allowed once the guardian approves.",
  depends: "It depends on the arguments. Give --arguments to try some.",
};

export async function explain(
  tool: string,
  flags: ClientFlags & { user: string; arguments?: string },
): Promise<void> {
  const json = {
    user: flags.user,
    tool,
    arguments: flags.arguments === undefined ? undefined : parse(flags.arguments),
  };
  const explanation = await withApi(flags, (api) => bodyOf(api.access.explain.$post({ json })));
  if (flags.json) return printJson(explanation);
  const { verdict, reasons, note } = explanation;
  if (note) warn(note);
  print([VERDICTS[verdict], ...reasons.map(({ text }) => `  ${text}`)].join("\n"));
}

function parse(text: string): JsonObject {
  try {
    // The gateway checks that it is an object.
    return parsePayload(text) as JsonObject;
  } catch (error) {
    throw new UsageError(`--arguments takes a JSON object: ${messageOf(error)}`);
  }
}
