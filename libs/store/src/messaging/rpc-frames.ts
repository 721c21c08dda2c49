import { isObject, type PackedError } from "@toolyard/base";
import { z } from "zod";

const name = z.string().max(200);
const anything = z.unknown().optional();
const packedError = z.custom<PackedError>(
  (value) =>
    isObject(value) &&
    ("error" in value
      ? isObject(value.error) && typeof value.error.code === "number"
      : typeof value.kind === "string" && typeof value.message === "string"),
);

/** The messages between RPC buses. They are sealed, but validated too, since a worker also has the key. */
export const Frame = z.discriminatedUnion("type", [
  z.object({ type: z.literal("request"), id: name, from: name, address: name, message: anything }),
  z.object({ type: z.literal("abort"), id: name, reason: packedError }),
  z.object({ type: z.literal("event"), id: name, event: anything }),
  z.object({ type: z.literal("reply"), id: name, value: anything }),
  z.object({ type: z.literal("failure"), id: name, error: packedError }),
  z.object({ type: z.literal("gone"), id: name }),
  z.object({ type: z.literal("ping"), from: name, ids: z.array(name) }),
  z.object({ type: z.literal("pong"), from: name, unknown: z.array(name) }),
]);

export type Frame = z.infer<typeof Frame>;
