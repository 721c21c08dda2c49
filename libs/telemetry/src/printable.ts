/** Control characters, and the marks that reorder a line; tabs and line feeds are harmless. */
const UNPRINTABLE = /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Escapes whatever in foreign text could drive a terminal. */
export function printable(text: string): string {
  return text.replace(
    UNPRINTABLE,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Whatever could drive the terminal, take up no room or pass for a plain space. */
const DECEPTIVE = /(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;

/** Escapes a line that someone is to approve, so that every character in it is visible. */
export function escapeInvisible(line: string): string {
  return line.replace(DECEPTIVE, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}
