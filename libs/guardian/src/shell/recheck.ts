import type { Word } from "./words.ts";

/** A path in a command line, and what the rules saw there before the line started. */
export interface Judged {
  word: Word;
  /** Where it led, from each folder that the line could be in. */
  reals: string[];
  /** Whether it must not have become a second name of some file. */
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

/** The line, with each of these paths checked again by bash at the moment that it is used. */
export function withRechecks(source: string, paths: Judged[]): string {
  if (paths.length === 0) return source;
  let text = "";
  let copied = 0;
  for (const { word, reals, refusesHardLink } of paths.toSorted((a, b) => a.word.pos - b.word.pos)) {
    const args = [refusesHardLink ? "yes" : "", word.value, ...reals].map(quoted).join(" ");
    text += `${source.slice(copied, word.pos)}"$(_toolyard_recheck ${args})"`;
    copied = word.end;
  }
  return `${RECHECK} ${text}${source.slice(copied)}`;
}

function quoted(text: string): string {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}
