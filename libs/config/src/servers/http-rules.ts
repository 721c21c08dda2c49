/** Why the text cannot be a server's URL, without quoting it. */
export function urlFault(text: string): string | undefined {
  if (/^wss?:/i.test(text)) {
    return "is a WebSocket URL, which is not supported; write the server's http:// or https:// URL";
  }
  if (!/^https?:\/\//i.test(text)) return "must start with http:// or https://";
  if (!URL.canParse(text)) {
    return "is not a valid URL; check the host and port, and percent-encode any / ? or # in a password";
  }
  return undefined;
}

/** Why the header cannot be sent (RFC 9110, section 5), without quoting it. */
export function headerFault(name: string, value: string): string | undefined {
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) {
    return 'is not a valid header name; write "Name": "value", with no space or colon in the name';
  }
  if (/[^\t\x20-\x7e\xa1-\xff]/.test(value)) {
    return "has a line break or another character that a header cannot carry, such as a curly quote or a non-breaking space; remove it";
  }
  return undefined;
}

export function isWebAddress(text: string): boolean {
  return /^https?:\/\//i.test(text);
}
