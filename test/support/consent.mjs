/** Answers the consent page at `url`, as the person in this browser. The result's `location` is where it sends them. */
export async function consent(theirs, url, fields = {}) {
  const page = await theirs.visit(url);
  const [, person] = /name="person" value="([^"]+)"/.exec(page.text) ?? [];
  if (!person) throw new Error(`There is no consent form at ${url}: ${page.status} ${page.text}`);
  const answer = await submit(
    theirs,
    page.url,
    { person, decision: "allow", ...fields },
    { redirect: "manual" },
  );
  return { ...answer, page, location: answer.headers.get("location") };
}

/** Posts a form as one of the gateway's own pages would. */
export function submit(theirs, url, fields = {}, init = {}) {
  const headers = { origin: new URL(url).origin };
  return theirs.visit(url, { method: "POST", headers, body: new URLSearchParams(fields), ...init });
}
