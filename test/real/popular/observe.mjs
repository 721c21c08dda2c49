import { ResultSchema } from "@modelcontextprotocol/sdk/types.js";

const LISTS = [
  { key: "tools", method: "tools/list", capability: "tools" },
  { key: "prompts", method: "prompts/list", capability: "prompts" },
  { key: "resources", method: "resources/list", capability: "resources" },
  { key: "resourceTemplates", method: "resources/templates/list", capability: "resources" },
];
const TIME = /\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)/g;
const METHOD_NOT_FOUND = -32601;

/** This schema keeps the fields that the SDK does not know. */
const ask = (client, method, params) =>
  client.request({ method, params }, ResultSchema, { timeout: 120_000 });

async function listAll(client, { key, method, capability }) {
  if (!client.getServerCapabilities()[capability]) return [];
  const items = [];
  let cursor;
  try {
    do {
      const page = await ask(client, method, cursor ? { cursor } : {});
      items.push(...page[key]);
      cursor = page.nextCursor;
    } while (cursor);
  } catch (error) {
    if (error.code !== METHOD_NOT_FOUND) throw error;
  }
  return items;
}

/** What a client of SDK 1 sees: the four lists, the result of one call, and the contents of each app. */
export async function observe(client, [tool, args = {}], prefix = "") {
  const seen = {};
  for (const list of LISTS) seen[list.key] = await listAll(client, list);
  seen.call = await ask(client, "tools/call", { name: prefix + tool, arguments: args }).catch(
    ({ code, message }) => ({ isError: true, code, message }),
  );
  seen.call = JSON.parse(JSON.stringify(seen.call).replaceAll(TIME, "<time>"));
  seen.apps = [];
  for (const { uri } of seen.resources.filter(({ uri }) => uri.startsWith("ui://")))
    seen.apps.push(await ask(client, "resources/read", { uri }));
  return seen;
}
