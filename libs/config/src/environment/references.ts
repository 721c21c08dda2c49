const NAME = String.raw`[A-Za-z_]\w*`;
const BRACED = String.raw`\$\{(?:env:|(?<personal>user:))?(?<name>${NAME}|[/$])(?::-(?<fallback>[^}]*))?\}`;
const BARE = String.raw`^\$(?<bare>[A-Z_][A-Z0-9_]*)(?=$|[/\\])`;

/** A bare `$NAME` counts only in `args` and `env`. */
export type Syntax = "braced" | "braced-or-bare";

export interface Reference {
  name: string;
  /** Whether it is the caller's own secret, as opposed to a variable. */
  isPersonal: boolean;
  fallback?: string;
  source: string;
}

/** Replaces each variable reference in one pass, so that a value is never read as a reference itself. */
export function replaceReferences(
  text: string,
  syntax: Syntax,
  replace: (found: Reference) => string,
): string {
  const pattern = new RegExp(syntax === "braced" ? BRACED : `${BRACED}|${BARE}`, "g");
  let result = "";
  let position = 0;
  // Each unclosed default would be searched to the end of the text, so `{` after the last `}` is hidden.
  const closed = text.lastIndexOf("}") + 1;
  const searched = text.slice(0, closed) + text.slice(closed).replaceAll("{", " ");
  for (const { 0: source, index, groups = {} } of searched.matchAll(pattern)) {
    const name = groups.name ?? groups.bare ?? "";
    const reference = { name, isPersonal: groups.personal !== undefined, fallback: groups.fallback, source };
    result += text.slice(position, index) + replace(reference);
    position = index + source.length;
  }
  return result + text.slice(position);
}

export function referencesIn(text: string, syntax: Syntax): Reference[] {
  const references: Reference[] = [];
  replaceReferences(text, syntax, (reference) => {
    references.push(reference);
    return "";
  });
  return references;
}

export function namesIn(text: string, syntax: Syntax): string[] {
  return referencesIn(text, syntax).map(({ name }) => name);
}

export function withoutReferences(text: string, syntax: Syntax): string {
  return replaceReferences(text, syntax, () => "");
}
