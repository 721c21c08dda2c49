import { Failure } from "@toolyard/base";
import type { Model } from "@toolyard/models";
import { generateImage, type ImageModel } from "ai";
import { z } from "zod";
import type { Files } from "../files/text-file.ts";
import { inTime } from "../web/in-time.ts";
import { defineTool, pathText, type Tool } from "./tool.ts";

const SECONDS = 300;
const MAX_INLINE_BYTES = 8 * 1024 * 1024;

export function imageGenerateTool(model: Model<ImageModel>, files: Files): Tool {
  return defineTool({
    name: "image_generate",
    description: "Make an image from a description, and save it if output_path is given.",
    effect: "anything",
    takesPaths: true,
    input: {
      prompt: z.string().min(1).max(32_000),
      size: z.templateLiteral([z.int(), "x", z.int()]).optional().describe("Such as 1024x1024."),
      output_path: pathText.optional(),
    },
    async run({ prompt, size, output_path }, { permit, signal }) {
      // Asked first, since an image costs money.
      const path = output_path && (await permit.path(output_path, "write", { prompt }));
      if (path) await files.checkWritable(path);
      const { image } = await inTime(model.name, SECONDS, signal, (abortSignal) =>
        generateImage({ model: model.client, prompt, size, maxRetries: 0, abortSignal }).catch((error) => {
          throw new Failure("unavailable", `${model.name} failed: ${model.explain(error)}`);
        }),
      );
      const { uint8Array: bytes, mediaType } = image;
      if (path) {
        await permit.checkUnmoved(path);
        await files.inTurn(() => files.write(path, bytes));
      }
      const fits = bytes.length <= MAX_INLINE_BYTES;
      if (!fits && !path)
        throw new Failure("too_large", "The image is over 8 MiB. Give output_path, or a smaller size.");
      const text = `Made an ${mediaType} of ${bytes.length} bytes${path ? `, and saved it as ${path}` : ""}.`;
      const shown = fits ? [{ type: "image", data: image.base64, mimeType: mediaType }] : [];
      return {
        content: [{ type: "text", text: fits ? text : `${text} It is too large to show.` }, ...shown],
      };
    },
  });
}
