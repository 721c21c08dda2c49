import { Readable } from "node:stream";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { z } from "@hono/zod-openapi";
import {
  encodeJson,
  holdsObject,
  isObject,
  type JsonObject,
  type JsonShape,
  type RawJson,
} from "@toolyard/base";
import { endWithJson, readJsonBody } from "@toolyard/mcp";
import type { Context, MiddlewareHandler, TypedResponse } from "hono";
import type { SSEStreamingApi } from "hono/streaming";
import type { JSONParsed } from "hono/utils/types";
import type { AppEnv } from "./context.ts";

/** Any object, passed on as it is. zod's own record type would copy it and drop `__proto__`. */
export const AnyObject = z.custom<JsonObject>(isObject, "expected an object").openapi({ type: "object" });

/** A tool's arguments, which in a large body are not parsed. */
export const ToolArguments = z
  .custom<JsonObject | RawJson>(holdsObject, "expected an object")
  .openapi({ type: "object" });

const BODY_SHAPE: JsonShape = { arguments: "raw", calls: { arguments: "raw" } };

/** Reads the body within its limits, and with its numbers exact, for the route's validator to take. */
export const readBody: MiddlewareHandler<AppEnv> = async (c, next) => {
  if (c.req.header("content-type")) {
    // A command that calls the gateway in its own process has no socket.
    const source = c.env.incoming ?? Readable.from([Buffer.from(await c.req.arrayBuffer())]);
    const body = readJsonBody(source, c.req.header("content-length"), c.var.memory, BODY_SHAPE);
    // Only a route that takes a body refuses one that is not JSON.
    await body.catch((error) => error instanceof SyntaxError || Promise.reject(error));
    Object.assign(c.req, { json: () => body });
  }
  await next();
};

/** Like `c.json`, for a value from a server. It writes numbers back as they came, and raw values with no copy. */
export function relayJson<Value>(
  c: Context<AppEnv>,
  value: Value,
): Response & TypedResponse<JSONParsed<Value>, 200, "json"> {
  const pieces = encodeJson(value);
  const { outgoing } = c.env;
  const isCopied = pieces.length === 1 || !outgoing;
  if (!isCopied) endWithJson(outgoing, 200, pieces);
  const response: Response = isCopied
    ? c.body(pieces.join(""), 200, { "content-type": "application/json" })
    : RESPONSE_ALREADY_SENT;
  // The typed part exists only for the compiler, which gives it to the API's clients.
  return response as Response & TypedResponse<JSONParsed<Value>, 200, "json">;
}

/** Sends JSON, which is on one line, as an event. It is one write, so that a keep-alive cannot land inside it. */
export async function writeEvent(stream: SSEStreamingApi, json: Buffer): Promise<void> {
  await stream.write(Buffer.concat([Buffer.from("data: "), json, Buffer.from("\n\n")]));
}
