export const MASK = "********";

/** Masks each secret, also where it was printed inside a JSON string or a URL. */
export function maskSecrets(text: string, secrets: Array<string | undefined>): string {
  return maskForms(text, printedFormsOf(secrets));
}

export function printedFormsOf(secrets: Array<string | undefined>): string[] {
  return [...new Set(secrets.flatMap((secret) => (secret ? printedForms(secret) : [])))];
}

/** Masks these exact texts. */
export function maskForms(text: string, forms: string[]): string {
  if (!forms.some((form) => text.includes(form))) return text;
  // Masking ranges, not one secret after another, leaves no part of overlapping secrets behind.
  const ranges = forms.flatMap((form) => rangesOf(form, text)).sort((a, b) => a.start - b.start);
  let result = "";
  let position = 0;
  for (const { start, end } of ranges) {
    if (start >= position) result += text.slice(position, start) + MASK;
    position = Math.max(position, end);
  }
  return result + text.slice(position);
}

function printedForms(secret: string): string[] {
  const inQuery = new URLSearchParams({ "": secret }).toString().slice(1);
  return [secret, JSON.stringify(secret).slice(1, -1), inQuery, inQuery.replaceAll("+", "%20")];
}

function rangesOf(secret: string, text: string): { start: number; end: number }[] {
  const ranges = [];
  for (let start = text.indexOf(secret); start !== -1; start = text.indexOf(secret, start + 1)) {
    ranges.push({ start, end: start + secret.length });
  }
  return ranges;
}
