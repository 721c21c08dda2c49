import { isObject, type JsonObject } from "@toolyard/base";

type Rename = (uri: string) => string;

/** Where hosts look for the `ui://` resource that shows a tool's result, beside `_meta.ui.resourceUri`. */
const UI_KEYS = ["ui/resourceUri", "openai/outputTemplate"];

/** A result with each resource URI in it renamed. It is the same object if none changes. */
export function renameLinks(result: JsonObject, rename: Rename): JsonObject {
  const inUri = (holder: JsonObject): JsonObject => renameAt(holder, "uri", rename);
  function inBlock(block: JsonObject): JsonObject {
    if (block.type === "resource_link") return inUri(block);
    return block.type === "resource" ? within(block, "resource", inUri) : block;
  }
  const inMessage = (message: JsonObject): JsonObject => within(message, "content", inBlock);
  const renamed = within(
    within(within(result, "content", inBlock), "messages", inMessage),
    "contents",
    inUri,
  );
  return renameUiLinks(renamed, rename);
}

export function renameUiLinks(holder: JsonObject, rename: Rename): JsonObject {
  return within(holder, "_meta", (meta) => {
    const nested = within(meta, "ui", (ui) => renameAt(ui, "resourceUri", rename));
    return UI_KEYS.reduce((renamed, key) => renameAt(renamed, key, rename), nested);
  });
}

/** The URIs that a renaming function would be asked about. */
export function linksIn(holder: JsonObject): string[] {
  const uris: string[] = [];
  renameLinks(holder, (uri) => {
    uris.push(uri);
    return uri;
  });
  return uris;
}

function renameAt(holder: JsonObject, key: string, rename: Rename): JsonObject {
  const uri = holder[key];
  const renamed = typeof uri === "string" ? rename(uri) : uri;
  return renamed === uri ? holder : { ...holder, [key]: renamed };
}

/** Applies a change to the object, or each of the objects, under a key. */
function within(holder: JsonObject, key: string, change: (inner: JsonObject) => JsonObject): JsonObject {
  const value = holder[key];
  if (Array.isArray(value)) {
    const changed = value.map((item) => (isObject(item) ? change(item) : item));
    return changed.every((item, index) => item === value[index]) ? holder : { ...holder, [key]: changed };
  }
  if (!isObject(value)) return holder;
  const changed = change(value);
  return changed === value ? holder : { ...holder, [key]: changed };
}
