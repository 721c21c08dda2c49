import { Ajv, addFormats } from "@modelcontextprotocol/server/validators/ajv";
import { type JsonObject, messageOf, stringifyJson } from "@toolyard/base";

/** Compiling blocks the event loop, so only this many bytes of one server's distinct schemas are checked. */
const MAX_CHECKED_BYTES = 1024 * 1024;
const MAX_QUOTED_LENGTH = 200;

type Note = (text: string) => void;

interface CompileResult {
  fault?: string;
  /** Each `$id` in the schema, resolved, and whether it names the whole or a part. */
  ids: Array<[id: string, isWhole: boolean]>;
}

/**
 * SDK 1.x compiles each output schema as it lists, and loses the whole list if one fails. So they are
 * compiled here in the same way, and a tool whose schema fails is served without it.
 */
export class OutputSchemas {
  readonly #results = new Map<string, CompileResult>();
  readonly #ids = new Map<string, boolean>();
  #checkedBytes = 0;
  #ajv: InstanceType<typeof Ajv> | undefined;

  /** Checks one of a server's tools by itself. */
  check<Tool extends JsonObject>(tool: Tool, note: Note): Tool {
    if (tool.outputSchema === undefined) return tool;
    const text = stringifyJson(tool.outputSchema);
    if (!this.#results.has(text)) this.#checkedBytes += Buffer.byteLength(text);
    if (this.#checkedBytes > MAX_CHECKED_BYTES && !this.#results.has(text)) {
      return withoutSchema(tool, "the server's output schemas are over the limit of 1 MiB", note);
    }
    const { fault } = this.#resultFor(text);
    return fault === undefined ? tool : withoutSchema(tool, fault, note);
  }

  /** Checks a tool beside those before it. A client fails on an `$id` that names both a schema and a part of one. */
  checkIds<Tool extends JsonObject>(tool: Tool, note: Note): Tool {
    const text = stringifyJson(tool.outputSchema ?? {});
    if (!text.includes('"$id"')) return tool;
    const { ids } = this.#resultFor(text);
    const [clash] = ids.find(([id, isWhole]) => this.#ids.get(id) === !isWhole) ?? [];
    if (clash !== undefined) return withoutSchema(tool, `another tool's has the $id ${clash}`, note);
    for (const [id, isWhole] of ids) this.#ids.set(id, isWhole);
    return tool;
  }

  #resultFor(text: string): CompileResult {
    const result = this.#results.get(text) ?? this.#compile(text);
    this.#results.set(text, result);
    return result;
  }

  #compile(text: string): CompileResult {
    this.#ajv ??= createAjv();
    const ajv = this.#ajv.removeSchema();
    try {
      // The text is parsed as a client would parse it, so large integers are plain numbers.
      const schema = JSON.parse(text);
      if (typeof schema.$id !== "string" || !ajv.getSchema(schema.$id)) ajv.compile(schema);
      return { ids: Object.entries(ajv.refs).map(([id, target]) => [id, typeof target !== "string"]) };
    } catch (error) {
      return { fault: messageOf(error), ids: [] };
    }
  }
}

function createAjv(): InstanceType<typeof Ajv> {
  // The validators are never run. Inlining would copy a definition for each reference to it.
  const speed = { inlineRefs: false, messages: false, code: { optimize: false } };
  const ajv = new Ajv({ strict: false, validateSchema: false, allErrors: true, logger: false, ...speed });
  addFormats(ajv);
  return ajv;
}

function withoutSchema<Tool extends JsonObject>(tool: Tool, why: string, note: Note): Tool {
  const name = JSON.stringify(tool.name).slice(0, MAX_QUOTED_LENGTH);
  note(`tool ${name} is served without its output schema: ${why.slice(0, MAX_QUOTED_LENGTH)}`);
  const repaired = { ...tool };
  delete repaired.outputSchema;
  return repaired;
}
