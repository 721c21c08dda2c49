/** How the gateway adapts to an AI client. docs/reference/clients.md gives the reasons. */
interface ClientTraits {
  /** Whether it passes tools on to a model's API, which may refuse them all for one schema. */
  needsPortableSchemas: boolean;
  /** Whether its prefix would take our longest names past its limit. */
  needsShortNames: boolean;
  /** Whether it ignores `nextCursor`. */
  readsOnePage: boolean;
  /** It searches a list by itself, and is sent a whole one of up to this many tools. */
  searchesUpTo: number;
  /** The characters of instructions that it is sent when it connects. The rest come with results. */
  instructionsLength: number;
  /** Whether its model is shown a result's `structuredContent` in place of the text. */
  hidesText: boolean;
  /** Whether it takes a result's text for its structured content, and fails if that is JSON but not an object. */
  parsesText: boolean;
}

const UNKNOWN: ClientTraits = {
  needsPortableSchemas: false,
  needsShortNames: false,
  readsOnePage: false,
  searchesUpTo: 0,
  instructionsLength: 2000,
  hidesText: false,
  parsesText: false,
};

/** By the name in `clientInfo`, which is followed by the version. */
const KNOWN: Array<[RegExp, Partial<ClientTraits>]> = [
  [/^claude-code\b/, { searchesUpTo: 1000, hidesText: true }],
  [/^codex-mcp-client\b/, { searchesUpTo: 1000, instructionsLength: 0, hidesText: true }],
  [/^gemini-cli-mcp-client\b/, { needsShortNames: true, readsOnePage: true, parsesText: true }],
  [/^opencode\b/, { needsShortNames: true }],
  [/^cursor-vscode\b/, { needsShortNames: true, searchesUpTo: 500 }],
  [/^Visual Studio Code\b/, { needsShortNames: true, searchesUpTo: 500, hidesText: true }],
  [/^windsurf\b/i, { needsShortNames: true }],
  [/^Zed\b/, { readsOnePage: true }],
  [/^(ChatGPT|openai-mcp)\b/, { readsOnePage: true }],
  [/^claude-ai\b/, {}],
];

const TRAITS = KNOWN.map(([name, own]) => ({
  name,
  traits: { ...UNKNOWN, needsPortableSchemas: true, ...own },
}));

export function traitsOf(clientName = ""): ClientTraits {
  return TRAITS.find(({ name }) => name.test(clientName))?.traits ?? UNKNOWN;
}
