import type { Word } from "./words.ts";

/** The builtins of bash 5 that can run text as code, or change what a later command means. */
const UNSAFE_BUILTINS = new Set(
  `. alias bg bind builtin caller command compgen complete compopt declare dirs disown enable eval exec
  export fc fg getopts hash history jobs let local mapfile popd pushd read readarray readonly set shopt
  source trap typeset unalias unset wait`.split(/\s+/),
);

/** Whether bash itself could act on the command's words, as it does on the subscript in `test -v 'a[$(b)]'`. */
export function isUnsafeBuiltin([program, ...args]: Word[]): boolean {
  const name = program?.value ?? "";
  if (name === "test" || name === "[") return args.some(({ value, expands }) => expands || value === "-v");
  if (name !== "printf") return UNSAFE_BUILTINS.has(name) || name.startsWith("%");
  const [format] = args;
  // Both `-v` and `%n` assign to a variable, which could be PATH.
  return !format || format.expands || /^-|%[^a-zA-Z%]*[hjlLtz]*n/.test(format.value);
}
