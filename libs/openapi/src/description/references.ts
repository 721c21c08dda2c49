import { unescape as percentDecode } from "node:querystring";
import { type JsonObject, messageOf, objectOf } from "@toolyard/base";
import { objectsIn } from "./objects-in.ts";
import { parseDocument } from "./parse-document.ts";
import { type Document, fetchDocument, MAX_DESCRIPTION_BYTES, tooLarge } from "./read-document.ts";

const MAX_DOCUMENTS = 200;
const MAX_CHAIN = 20;

/** Follows `$ref`s. A document that could not be read fails only the references to it. */
export class References {
  /** By address. The root's is empty. */
  readonly #documents = new Map<string, unknown>();

  get documentCount(): number {
    return this.#documents.size;
  }

  /** Fetches the documents that the root refers to, and those that they refer to. */
  static async load(root: JsonObject, { url, bytes }: Document): Promise<References> {
    const references = new References();
    references.#documents.set("", root);
    const wanted = makeAbsolute(root, url, url);
    let size = bytes.length;
    for (const address of wanted) {
      try {
        if (references.documentCount > MAX_DOCUMENTS)
          throw new Error(`it is over the limit of ${MAX_DOCUMENTS} documents`);
        if (size > MAX_DESCRIPTION_BYTES) throw tooLarge();
        const document = await fetchDocument(new URL(address), new URL(url).origin);
        size += document.bytes.length;
        const parsed = parseDocument(document);
        for (const next of makeAbsolute(parsed, address, url)) wanted.add(next);
        references.#documents.set(address, parsed);
      } catch (error) {
        references.#documents.set(address, new Error(messageOf(error)));
      }
    }
    return references;
  }

  /** The value that one reference names. */
  target(reference: string): unknown {
    const [address = "", pointer = ""] = reference.split("#");
    let value = this.#documents.get(address);
    if (value instanceof Error) throw new Error(`one of its $refs cannot be read: ${value.message}`);
    for (const step of percentDecode(pointer).split("/").slice(1)) {
      const key = step.replaceAll("~1", "/").replaceAll("~0", "~");
      const isThere = typeof value === "object" && value !== null && Object.hasOwn(value, key);
      value = isThere ? Reflect.get(Object(value), key) : undefined;
    }
    if (value === undefined || !/^(?:\/|$)/.test(percentDecode(pointer)))
      throw new Error(`its $ref to #${pointer} names nothing`);
    return value;
  }

  /** The object at the end of a chain of references, with the members that stand beside each. */
  follow(value: unknown): JsonObject {
    let found = objectOf(value);
    for (let steps = 0; typeof found.$ref === "string"; steps++) {
      if (steps === MAX_CHAIN) throw new Error("its $refs go round in a loop");
      const { $ref, ...siblings } = found;
      found = { ...objectOf(this.target($ref)), ...siblings };
    }
    return found;
  }
}

/** Rewrites a document's references in place, and returns the other documents that they name. */
function makeAbsolute(document: unknown, base: string, rootUrl: string): Set<string> {
  const others = new Set<string>();
  for (const value of objectsIn(document)) {
    if (typeof value.$ref !== "string") continue;
    if (base === rootUrl && value.$ref.startsWith("#")) continue;
    const [address = "", pointer = ""] = (URL.parse(value.$ref, base)?.href ?? value.$ref).split("#");
    value.$ref = `${address === rootUrl ? "" : address}#${pointer}`;
    if (address !== rootUrl) others.add(address);
  }
  return others;
}
