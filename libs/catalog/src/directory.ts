import type { ServerConfig } from "@toolyard/config";

/** The directory is in a tool's description, and so in every prompt. */
const MAX_LENGTH = 2000;
const MAX_PURPOSE_LENGTH = 100;
const LONGEST_REMAINDER = ", and 99999 more";

/** Names the servers and, if there is room for all of that, says what they are for. */
export function directoryOf(
  servers: Array<Pick<ServerConfig, "name" | "description">>,
  maxLength = MAX_LENGTH,
): string {
  const described = servers.map(({ name, description = "" }) => {
    const purpose = [...description.trim().replace(/\s+/g, " ")].slice(0, MAX_PURPOSE_LENGTH).join("");
    return purpose ? `${name} (${purpose})` : name;
  });
  const whole = described.join(", ");
  if (whole.length <= maxLength) return whole || "none";
  const names = servers.map(({ name }) => name).join(", ");
  if (names.length <= maxLength) return names;

  const named: string[] = [];
  let room = maxLength - LONGEST_REMAINDER.length;
  for (const { name } of servers) {
    if (name.length + ", ".length > room) continue;
    room -= name.length + ", ".length;
    named.push(name);
  }
  const left = servers.length - named.length;
  return [...named, ...(left > 0 ? [`and ${left} more`] : [])].join(", ");
}
