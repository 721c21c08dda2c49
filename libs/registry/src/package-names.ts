/** npx and uvx take a name or a version with one of these endings for a local file. */
const ARCHIVE = /\.(?:tgz|tar|gz|bz2|xz|zst|zip|whl|py)$/i;

// Each starts with a letter, a digit or @, so that no runner reads it as an option, a path or a URL.
const FORMS = {
  npm: /^(?:@[a-z\d][\w.-]*\/)?[a-z\d][\w.-]*$/i,
  pypi: /^[a-z\d][\w.-]*$/i,
  image: /^[a-z\d][a-z\d_.-]*(?::\d+)?(?:\/[a-z\d][a-z\d_.-]*)*(?::\w[\w.-]*)?(?:@sha256:[a-f\d]{64})?$/,
  version: /^[a-z\d][\w.+-]*$/i,
};

export function isPlain(form: keyof typeof FORMS, text: string): boolean {
  return FORMS[form].test(text) && !ARCHIVE.test(text);
}
