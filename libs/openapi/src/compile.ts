import { parseDescription } from "./description/parse-document.ts";
import type { Document } from "./description/read-document.ts";
import { References } from "./description/references.ts";
import type { Api } from "./model/operation.ts";
import { readOperations } from "./operations/read-operations.ts";

export interface CompiledApi extends Api {
  /** Whether it refers to other documents, which can change while it does not. */
  hasOtherDocuments: boolean;
}

/** Turns a description into operations. It takes long enough that the gateway runs it on another thread. */
export async function compile(document: Document): Promise<CompiledApi> {
  const root = parseDescription(document);
  const references = await References.load(root, document);
  const api = readOperations({ root, url: document.url, references });
  return { ...api, hasOtherDocuments: references.documentCount > 1 };
}
