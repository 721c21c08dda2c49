import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import type { SecretLintRuleContext, SecretLintSourceCode } from "@secretlint/types";
import type { Match } from "./scan-request.ts";

const RULE_PREFIX = "@secretlint/secretlint-rule-";
/** The preset's other kind of rule obeys `secretlint-disable` comments, with which a text could exempt itself. */
const SCANNERS = rules.filter(({ meta }) => meta.type === "scanner" && !meta.id.endsWith("filter-comments"));
/** A value of this length does not come up again by chance. */
const DISTINCT_LENGTH = 20;

/**
 * Finds credentials with secretlint's recommended rules. They are run through their own interface, because
 * secretlint's engine keeps timing marks from every run for ever, and compares each finding with every other.
 */
export async function findCredentials(text: string): Promise<Match[]> {
  // A rule skips a token that follows a letter, such as the n of an escaped line break.
  const content = text.replace(/\\[nrt]/g, " \n");
  // Scanners read only these fields. The file's name turns on the rule for npm's _authToken.
  const source = { content, filePath: ".npmrc", ext: "", contentType: "text" } as SecretLintSourceCode;
  const matches: Match[] = [];
  const located = new Set<string>();
  for (const scanner of SCANNERS) {
    const rule = scanner.meta.id.replace(RULE_PREFIX, "");
    const context: SecretLintRuleContext = {
      sharedOptions: {},
      createTranslator: () => (messageId, data) => ({ message: "", messageId: String(messageId), data }),
      ignore() {},
      report({ message: { messageId, data }, range: [start, end] }) {
        const [value] = Object.values(data ?? {});
        if (typeof value !== "string") return void matches.push({ start, end, rule });
        if (!isCredential(messageId, value) || located.has(value)) return;
        if (content.startsWith(value, start)) return void matches.push({ start, end, rule });
        // A rule that knows a value by its label reports a range that starts at the label, and misses bare copies.
        if (value.length < DISTINCT_LENGTH) {
          // A short value cannot be told from other text, so the rest of its line goes with it.
          const lineEnd = content.indexOf("\n", end);
          return void matches.push({ start, end: lineEnd === -1 ? content.length : lineEnd, rule });
        }
        located.add(value);
        for (const at of indexesOf(value, content)) matches.push({ start: at, end: at + value.length, rule });
      },
    };
    await scanner.create(context, { enableIDScanRule: true }).file?.(source);
  }
  return matches;
}

/** The option that finds AWS's access keys also finds the ids of accounts, users and roles. */
function isCredential(messageId: string, value: string): boolean {
  return messageId === "AWSAccessKeyID" ? /^A[KS]IA/.test(value) : messageId !== "AWSAccountID";
}

function indexesOf(value: string, text: string): number[] {
  const indexes: number[] = [];
  for (let at = text.indexOf(value); at !== -1; at = text.indexOf(value, at + value.length)) indexes.push(at);
  return indexes;
}
