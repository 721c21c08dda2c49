import { parsePayload, stringifyJson } from "@toolyard/base";
import { expect, test } from "vitest";
import { CredentialMask } from "./credential-mask.ts";

test.each(["48151623", "48151623421234567890123"])(
  "the credential %s is masked as a number too",
  (secret) => {
    const result = parsePayload(`{"key":${secret},"other":9${secret}9,"text":"is ${secret}"}`);

    const shown = stringifyJson(new CredentialMask(() => [secret]).apply(result));

    expect(shown).toBe(`{"key":"********","other":9${secret}9,"text":"is ********"}`);
  },
);
