import { randomUUID } from "node:crypto";
import { type JsonObject, objectOf, stringOf } from "@toolyard/base";
import {
  LATEST_LEGACY_VERSION,
  Meta,
  mirrorsArguments,
  type Notification,
  paramHeaders,
  standardHeaders,
} from "@toolyard/mcp";

/** What HTTP carries in headers and stdio has no place for, as learnt from the messages that pass. */
export class Conversation {
  /** A modern client has no session, so this keeps its servers' state apart from other clients' with the same token. */
  readonly name = `stdio ${randomUUID()}`;
  session: string | undefined;
  readonly #mirroringSchemas = new Map<unknown, JsonObject>();

  headersFor(message?: Notification): Record<string, string> {
    const version = stringOf(objectOf(message?.params?._meta)[Meta.version]);
    if (!message || !version) {
      const { session } = this;
      if (!session || message?.method === "initialize") return {};
      // The header is about HTTP, which the bridge speaks. With this version, even a silent call can be resumed.
      return { "mcp-session-id": session, "mcp-protocol-version": LATEST_LEGACY_VERSION };
    }
    const schema = message.method === "tools/call" && this.#mirroringSchemas.get(message.params?.name);
    return {
      "mcp-protocol-version": version,
      "toolyard-session": this.name,
      ...standardHeaders(message),
      ...(schema && paramHeaders(schema, message.params?.arguments)),
    };
  }

  learnFrom(method: string, result: JsonObject): void {
    if (method !== "tools/list") return;
    for (const { name, inputSchema } of [result.tools].flat().map(objectOf)) {
      if (mirrorsArguments(objectOf(inputSchema))) this.#mirroringSchemas.set(name, objectOf(inputSchema));
      else this.#mirroringSchemas.delete(name);
    }
  }
}
