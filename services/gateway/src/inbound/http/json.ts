import { z } from "@hono/zod-openapi";
import { guardJson, isObject, type JsonObject, MAX_REQUEST_PARTS, stringifyJson } from "@toolyard/base";
import { bodyTooLarge, MAX_BODY_BYTES } from "@toolyard/mcp";
import type { Context, MiddlewareHandler, TypedResponse } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { JSONParsed } from "hono/utils/types";

/** Any object, passed on as it is. zod's own record type would copy it and drop `__proto__`. */
export const AnyObject = z.custom<JsonObject>(isObject, "expected an object").openapi({ type: "object" });

export const limitBody: MiddlewareHandler = bodyLimit({
  maxSize: MAX_BODY_BYTES,
  onError: () => {
    throw bodyTooLarge();
  },
});

/** Limits the body's nesting, and marks the numbers that JSON.parse would round, before it is validated. */
export const guardBody: MiddlewareHandler = async (c, next) => {
  if (c.req.header("content-type")) {
    // Hono keeps a promise of the text here, though it declares a string.
    Object.assign(c.req.bodyCache, {
      text: Promise.resolve(guardJson(await c.req.text(), MAX_REQUEST_PARTS)),
    });
  }
  await next();
};

/** Like `c.json`, for a value from a server. It writes marked numbers back with all their digits. */
export function relayJson<Value>(
  c: Context,
  value: Value,
): Response & TypedResponse<JSONParsed<Value>, 200, "json"> {
  const response: Response = c.body(stringifyJson(value), 200, { "content-type": "application/json" });
  // The typed part exists only for the compiler, which gives it to the API's clients.
  return response as Response & TypedResponse<JSONParsed<Value>, 200, "json">;
}
