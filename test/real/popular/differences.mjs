const isObject = (value) => typeof value === "object" && value !== null;
const show = (value) => JSON.stringify(value)?.slice(0, 300) ?? "nothing";
const isFor = (audience, tool) => tool._meta?.ui?.visibility?.includes(audience) ?? true;
const withoutNulls = (item) => Object.fromEntries(Object.entries(item).filter(([, value]) => value !== null));

/** A line for each place where the two values differ. */
function compare(expected, actual, path) {
  if (typeof expected === "string" && typeof actual === "string" && expected !== actual) {
    let start = 0;
    while (expected[start] === actual[start]) start++;
    return [
      `${path}, from character ${start}: ${show(expected.slice(start))} became ${show(actual.slice(start))}`,
    ];
  }
  if (!isObject(expected) || !isObject(actual) || Array.isArray(expected) !== Array.isArray(actual))
    return expected === actual ? [] : [`${path}: ${show(expected)} became ${show(actual)}`];
  const keys = new Set([...Object.keys(expected), ...Object.keys(actual)]);
  return [...keys].flatMap((key) => compare(expected[key], actual[key], `${path}.${key}`));
}

const byName = (items, prefix = "") =>
  Object.fromEntries(
    items.map((item) => [prefix + item.name, { ...withoutNulls(item), name: prefix + item.name }]),
  );

/** On /mcp, a server's instructions can come as the last part of its first result. */
function withoutInstructions(result) {
  const isAppended = /^Each section below .*\n\n<server name=/.test(result.content?.at(-1)?.text ?? "");
  return isAppended ? { ...result, content: result.content.slice(0, -1) } : result;
}

/** How the view through Toolyard differs from the direct one, apart from what Toolyard changes by design. */
export function differences(direct, through, { prefix, hasUi }) {
  const shown = direct.tools.filter((tool) => hasUi || isFor("model", tool));
  const expected = {
    ...direct,
    tools: byName(shown, prefix),
    prompts: byName(direct.prompts, prefix),
    resources: direct.resources.map(withoutNulls),
    resourceTemplates: direct.resourceTemplates.map(withoutNulls),
  };
  // An app calls its server's tools by their own names, so /mcp also lists those for a client with a UI.
  const isForApp = (entry) =>
    prefix && hasUi && !isFor("model", entry) && direct.tools.some(({ name }) => name === entry.name);
  const named = (items) => Object.fromEntries(items.map((item) => [item.name, { ...item }]));
  const actual = {
    ...through,
    tools: named(through.tools.filter((entry) => !isForApp(entry))),
    prompts: named(through.prompts),
    call: prefix ? withoutInstructions(through.call) : through.call,
  };
  // Toolyard says for itself which tools can be tasks.
  for (const tool of [expected, actual].flatMap(({ tools }) => Object.values(tools)))
    tool.execution = undefined;
  return compare(expected, actual, "");
}
