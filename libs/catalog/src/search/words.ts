import { eng } from "stopword";

const STOP_WORDS = new Set(eng);
/** A longer run is a digest or an encoding, which nobody searches for. */
const MAX_WORD_LENGTH = 40;

const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const LETTER = String.raw`[\p{L}\p{M}\p{N}]`;
const RUN = new RegExp(`((?:(?=[${UNSPACED}])${LETTER})+)|(?:(?![${UNSPACED}])${LETTER})+`, "gu");
/** `getHTTPHeader` is split into three words, and `URLs` stays one. */
const CAMEL_CASE_BOUNDARY = /(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;
const ACCENT = /[\u0300-\u036f]/g;

/** A text's words, in small letters and without accents. Stop words are left out unless there is nothing else. */
export function wordsOf(text: string): string[] {
  const words: string[] = [];
  for (const [run, unspaced] of text.normalize("NFKD").replace(ACCENT, "").normalize().matchAll(RUN)) {
    if (unspaced) words.push(...bigramsOf([...run]));
    else words.push(...run.split(CAMEL_CASE_BOUNDARY).map((word) => word.toLowerCase()));
  }
  const searchable = words.filter((word) => word.length <= MAX_WORD_LENGTH);
  const significant = searchable.filter((word) => !STOP_WORDS.has(word));
  return significant.length > 0 ? significant : searchable;
}

/** With no spaces to go by, every pair of characters is taken for a word. So is every Han character. */
function bigramsOf(characters: string[]): string[] {
  const pairs = characters.slice(1).map((character, before) => characters[before] + character);
  const singles = pairs.length === 0 ? characters : characters.filter((one) => /\p{sc=Han}/u.test(one));
  return [...pairs, ...singles];
}
