import { Failure } from "@toolyard/base";
import { openImageModel } from "@toolyard/models";
import { generateImage } from "ai";
import { z } from "zod";
import { defineTool, pathString, type Tool, type ToolDependencies } from "../../toolkit/tool.ts";
import { withTimeout } from "../../web/with-timeout.ts";

const TIMEOUT_SECONDS = 300;
const MAX_INLINE_BYTES = 8 * 1024 * 1024;

export function createTool({ files, settings, env }: ToolDependencies): Tool {
  const model = openImageModel(settings.models, settings.image, "image", env);
  return defineTool({
    name: "image_generate",
    description: "Make an image from a description, and save it if output_path is given.",
    effect: "anything",
    takesPaths: true,
    disclosure: `image_generate sends its prompts to ${model.name}.`,
    input: {
      prompt: z.string().min(1).max(32_000),
      size: z.templateLiteral([z.int(), "x", z.int()]).optional().describe("Such as 1024x1024."),
      output_path: pathString.optional(),
    },
    async run({ prompt, size, output_path }, { permissions, signal }) {
      // The path is authorised first, since an image costs money.
      const path = output_path && (await permissions.authorisePath(output_path, "write", { prompt }));
      if (path) await files.checkWritable(path);
      const { image } = await withTimeout(model.name, TIMEOUT_SECONDS, signal, (abortSignal) =>
        generateImage({ model: model.client, prompt, size, maxRetries: 0, abortSignal }).catch((error) => {
          throw new Failure("unavailable", `${model.name} failed: ${model.explain(error)}`);
        }),
      );
      const { uint8Array: bytes, mediaType } = image;
      if (path) {
        await permissions.checkUnmoved(path);
        await files.serialise(() => files.write(path, bytes));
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
