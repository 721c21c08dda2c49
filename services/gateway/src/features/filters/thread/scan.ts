import { LRUCache } from "lru-cache";
import { RE2JS } from "re2js";
import type { Detector, Match, ScanReport, ScanRequest, Tally } from "./scan-request.ts";
import { findCredentials } from "./secretlint.ts";
import { leavesOf, rewrite, type Segment, segmentOf } from "./segments.ts";

/** A match, with its range in one leaf's text. */
type LeafMatch = Match & { leaf: Segment };

const compiled = new LRUCache<string, RE2JS>({ max: 100, memoMethod: (regex) => RE2JS.compile(regex) });

/** Every detector reads the texts as they came, so that one's mask cannot hide a value from a stricter one. */
export async function scan({ texts, detectors }: ScanRequest): Promise<ScanReport> {
  const roots = texts.map((text) => segmentOf(text));
  const leaves = leavesOf(roots);
  const found: LeafMatch[][] = [];
  for (const { pattern } of detectors)
    found.push(pattern ? patternMatches(leaves, pattern) : await credentialMatches(leaves));
  const [all, toMask] = [found.flat(), found.filter((_, index) => detectors[index]?.masks).flat()];
  const redacted = maskedTexts(roots, all);
  const masked = toMask.length === all.length ? redacted : maskedTexts(roots, toMask);
  return { tallies: found.flatMap(talliesOf), masked, redacted };
}

function patternMatches(leaves: Segment[], { name, regex }: NonNullable<Detector["pattern"]>): LeafMatch[] {
  const expression = compiled.memo(regex);
  const ownMask = maskFor(name);
  const matches: LeafMatch[] = [];
  for (const leaf of leaves) {
    // This is much quicker than a search for the ranges.
    if (!expression.test(leaf.text)) continue;
    // A script's result may hold masks already, and a pattern can match its own name in one.
    const text = leaf.text.replaceAll(ownMask, " ".repeat(ownMask.length));
    for (const matcher = expression.matcher(text); matcher.find(); ) {
      const [start, end] = [matcher.start(), matcher.end()];
      if (end > start) matches.push({ leaf, start, end, rule: name });
    }
  }
  return matches;
}

/** The leaves are read as one document, since a rule may know a value by its key, or find a key over many lines. */
async function credentialMatches(leaves: Segment[]): Promise<LeafMatch[]> {
  const lines = leaves.map(({ text, isKey }) => text + (isKey ? ": " : "\n"));
  const found = (await findCredentials(lines.join(""))).sort((a, b) => b.start - a.start);
  const matches: LeafMatch[] = [];
  let open: Match[] = [];
  let offset = 0;
  for (const [index, leaf] of leaves.entries()) {
    const next = offset + (lines[index]?.length ?? 0);
    for (let match = found.at(-1); match && match.start < next; match = found.at(-1)) {
      open.push(match);
      found.pop();
    }
    for (const match of open) {
      const [start, end] = [
        Math.max(match.start - offset, 0),
        Math.min(match.end - offset, leaf.text.length),
      ];
      if (end > start) matches.push({ leaf, start, end, rule: match.rule });
    }
    open = open.filter(({ end }) => end > next);
    offset = next;
  }
  return matches;
}

function talliesOf(matches: LeafMatch[], detector: number): Tally[] {
  const counts = new Map<string, number>();
  for (const { rule } of matches) counts.set(rule, (counts.get(rule) ?? 0) + 1);
  return [...counts].map(([rule, count]) => ({ detector, rule, count }));
}

function maskedTexts(roots: Segment[], matches: LeafMatch[]): Map<number, string> {
  if (matches.length === 0) return new Map();
  const byLeaf = new Map<Segment, Match[]>();
  for (const match of matches) if (!byLeaf.get(match.leaf)?.push(match)) byLeaf.set(match.leaf, [match]);
  const replacements = new Map([...byLeaf].map(([leaf, own]) => [leaf, mask(leaf.text, own)]));
  const texts = new Map<number, string>();
  for (const [index, root] of roots.entries()) {
    const text = rewrite(root, replacements);
    if (text !== root.text) texts.set(index, text);
  }
  return texts;
}

/** Matches that overlap get one mask. */
function mask(text: string, matches: Match[]): string {
  let [masked, copied] = ["", 0];
  for (const { start, end, rule } of matches.sort((a, b) => a.start - b.start)) {
    if (start >= copied) masked += text.slice(copied, start) + maskFor(rule);
    copied = Math.max(copied, end);
  }
  return masked + text.slice(copied);
}

function maskFor(rule: string): string {
  return `[masked: ${rule}]`;
}
