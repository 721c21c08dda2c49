import { isObject, type PackedError, sumOf } from "@toolyard/base";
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

/** A server's largest message, in which a byte that was not UTF-8 has become three. */
const MAX_ATTACHED_BYTES = 3 * 64 * 2 ** 20;

/** A value whose raw JSON waits at `address`. */
const Attachment = z.object({
  text: z.string(),
  sizes: z.array(z.int().positive()).refine((sizes) => sumOf(sizes) <= MAX_ATTACHED_BYTES),
  address: name,
});
export type Attachment = z.infer<typeof Attachment>;
const attachment = Attachment.optional();

/** The messages between RPC buses. They are sealed, but validated too, since a worker also has the key. */
export const Frame = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("request"),
    id: name,
    from: name,
    address: name,
    message: anything,
    attachment,
  }),
  z.object({ type: z.literal("abort"), id: name, reason: packedError }),
  z.object({ type: z.literal("event"), id: name, event: anything }),
  z.object({ type: z.literal("reply"), id: name, value: anything, attachment }),
  z.object({ type: z.literal("failure"), id: name, error: packedError }),
  z.object({ type: z.literal("gone"), id: name }),
  z.object({ type: z.literal("ping"), from: name, ids: z.array(name) }),
  z.object({ type: z.literal("pong"), from: name, unknown: z.array(name) }),
]);

export type Frame = z.infer<typeof Frame>;
