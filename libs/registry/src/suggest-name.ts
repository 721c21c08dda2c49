const FILLER = /^(?:mcp|server|www)$/;

/** `weather` for `com.example/weather-mcp`, and `playwright` for `@playwright/mcp`. */
export function suggestName(fullName: string): string {
  const [own = "", owner = ""] = fullName.toLowerCase().split("/").reverse();
  for (const part of [own, ...owner.split(".").reverse()]) {
    const words = part.split(/[^a-z\d]+/).filter((word) => word && !FILLER.test(word));
    if (words.length > 0) return words.join("-");
  }
  return "server";
}
