import { isObject, type JsonObject } from "@toolyard/base";

type Rename = (uri: string) => string;

/** Where hosts look for the `ui://` resource that shows a tool's result, beside `_meta.ui.resourceUri`. */
const UI_KEYS = ["ui/resourceUri", "openai/outputTemplate"];

/** A result with each resource URI in it renamed. It is the same object if none changes. */
export function renameLinks(result: JsonObject, rename: Rename): JsonObject {
  const inUri = (parent: JsonObject): JsonObject => renameAt(parent, "uri", rename);
  function inBlock(block: JsonObject): JsonObject {
    if (block.type === "resource_link") return inUri(block);
    return block.type === "resource" ? mapUnder(block, "resource", inUri) : block;
  }
  const inMessage = (message: JsonObject): JsonObject => mapUnder(message, "content", inBlock);
  const inToolResult = mapUnder(result, "content", inBlock);
  const inPrompt = mapUnder(inToolResult, "messages", inMessage);
  return renameUiLinks(mapUnder(inPrompt, "contents", inUri), rename);
}

export function renameUiLinks(parent: JsonObject, rename: Rename): JsonObject {
  return mapUnder(parent, "_meta", (meta) => {
    const nested = mapUnder(meta, "ui", (ui) => renameAt(ui, "resourceUri", rename));
    return UI_KEYS.reduce((renamed, key) => renameAt(renamed, key, rename), nested);
  });
}

/** The URIs that a renaming function would be asked about. */
export function linksIn(parent: JsonObject): string[] {
  const uris: string[] = [];
  renameLinks(parent, (uri) => {
    uris.push(uri);
    return uri;
  });
  return uris;
}

function renameAt(parent: JsonObject, key: string, rename: Rename): JsonObject {
  const uri = parent[key];
  const renamed = typeof uri === "string" ? rename(uri) : uri;
  return renamed === uri ? parent : { ...parent, [key]: renamed };
}

/** Applies a change to the object, or each of the objects, under a key. */
function mapUnder(parent: JsonObject, key: string, change: (inner: JsonObject) => JsonObject): JsonObject {
  const value = parent[key];
  if (Array.isArray(value)) {
    const changed = value.map((item) => (isObject(item) ? change(item) : item));
    return changed.every((item, index) => item === value[index]) ? parent : { ...parent, [key]: changed };
  }
  if (!isObject(value)) return parent;
  const changed = change(value);
  return changed === value ? parent : { ...parent, [key]: changed };
}
