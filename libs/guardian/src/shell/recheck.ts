import type { Word } from "./words.ts";

/** A path in a command line, with what the rules found there before the command line started. */
export interface CheckedPath {
  word: Word;
  /** The real path, as resolved from each folder that the command line could be in. */
  realPaths: string[];
  /** Whether the path is refused if it has since become a hard link. */
  refusesHardLink: boolean;
}

/**
 * Prints the path `$2` if it still leads to one of the real paths after it. Otherwise it prints a path that
 * cannot be opened or entered. It is one line, so that bash's messages have the caller's line numbers.
 */
const RECHECK = String.raw`_toolyard_recheck() {
  local hard=$1 word=$2 path=$2 real part;
  shift 2;
  [[ $path == /* ]] || path=./$path;
  if [[ $word == /* || . -ef $PWD ]] &&
    ! [[ $hard && -f $path && $(command -p find -H "$path" -links +1) ]]; then
    for real; do
      part=$real;
      while [[ $part && ! -L $part ]]; do part=@{part%/*}; done;
      [[ $part ]] && continue;
      if [[ $path -ef $real ]] ||
        [[ ! -e $path && ! -L $path && ( ! -e @{path%/*}/ || @{path%/*}/ -ef @{real%/*}/ ) ]]; then
        printf %s "$word"; return;
      fi;
    done;
  fi;
  printf 'toolyard: %s now leads elsewhere than when this line was allowed. Send that command by itself.\n' "$word" >&2;
  printf /dev/null/refused;
};`
  .replaceAll("@{", "${")
  .replace(/\n */g, " ");

/** Rewrites the command line so that bash checks each path again at the moment that it is used. */
export function withRechecks(source: string, paths: CheckedPath[]): string {
  if (paths.length === 0) return source;
  let text = "";
  let copied = 0;
  for (const { word, realPaths, refusesHardLink } of paths.toSorted((a, b) => a.word.pos - b.word.pos)) {
    const args = [refusesHardLink ? "yes" : "", word.value, ...realPaths].map(quoted).join(" ");
    text += `${source.slice(copied, word.pos)}"$(_toolyard_recheck ${args})"`;
    copied = word.end;
  }
  return `${RECHECK} ${text}${source.slice(copied)}`;
}

function quoted(text: string): string {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}
