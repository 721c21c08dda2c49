import { objectOf, stringOf } from "@toolyard/base";

const MAX_LENGTH = 100;

/** The name and version in a client's `clientInfo`, such as "claude-code 2.1.0". */
export function clientNameIn(clientInfo: unknown): string | undefined {
  const { name, version } = objectOf(clientInfo);
  return (
    `${stringOf(name).slice(0, MAX_LENGTH)} ${stringOf(version).slice(0, MAX_LENGTH)}`
      .trim()
      .slice(0, MAX_LENGTH) || undefined
  );
}
