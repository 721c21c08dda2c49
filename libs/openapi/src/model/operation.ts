import type { JsonObject } from "@toolyard/base";

export type Location = "path" | "query" | "querystring" | "header" | "cookie";

/** How a value is written in a URL, a header or a form. */
export interface Serialization {
  style: string;
  explode: boolean;
  allowReserved?: boolean;
  /** Set if the value is written whole in this media type, and not by its style. */
  mediaType?: string;
}

export interface Parameter extends Serialization {
  name: string;
  in: Location;
  /** The name of the tool's argument that fills it. */
  argument: string;
}

export type BodyFormat = "json" | "form" | "multipart" | "text" | "binary";

export interface Body {
  mediaType: string;
  format: BodyFormat;
  /** The fields of a form that have an encoding of their own. */
  fields: Record<string, Partial<Serialization> & { isFile?: boolean }>;
}

export interface Tool extends JsonObject {
  name: string;
  inputSchema: JsonObject & { properties: JsonObject; required?: string[] };
}

/** All that is needed to list one operation and to call it. It is plain JSON, and refers to nothing else. */
export interface Operation {
  tool: Tool;
  method: string;
  path: string;
  /** The address of its first server, unless the description has none that can be used. */
  server?: string;
  parameters: Parameter[];
  body?: Body;
  /** The media type that is preferred for the reply. */
  accept?: string;
}

export interface Api {
  operations: Operation[];
  /** Why each of the other operations was left out. */
  skipped: string[];
}
